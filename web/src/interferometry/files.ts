// Users' files as plain bytes, within a limit that holds after decompression.
import { Inflate } from 'pako';
import { refuse, show } from '../core/errors.js';

/** The contents of a file, gzipped or not. */
export type Bytes = ArrayBuffer | ArrayBufferView;

const MOST_BYTES = 512 * 2 ** 20;
const MOST_STRAY_BYTES = 3;
const tooLarge = (): never =>
  refuse(`the files hold more than the limit of ${MOST_BYTES / 2 ** 20} MB, after decompression`);

/** Decompresses in pieces, so that a file that expands without end is refused early. */
function gunzip(bytes: Uint8Array, room: number): Uint8Array {
  // A gzip file ends with its size. One that is cut short ends with anything, so that is not believed at once.
  const BELIEVED_AFTER = 2 ** 25;
  const statedSize = () => new DataView(bytes.buffer, bytes.byteOffset).getUint32(bytes.length - 4, true);
  const stream = new Inflate();
  let size = 0;
  let lastMemberLength = () => 0;
  stream.onStart = (state) => {
    lastMemberLength = () => state.total_in + state.avail_in;
  };
  stream.onData = (piece) => {
    size += piece.length;
    if (size > room || (size > BELIEVED_AFTER && statedSize() > room)) tooLarge();
    Inflate.prototype.onData.call(stream, piece);
  };
  if (stream.push(bytes, true)) return stream.result;
  // Bytes that were added in transit, such as a line end, are taken for the start of another member.
  const strays = lastMemberLength();
  if (strays <= MOST_STRAY_BYTES && strays < bytes.length) return gunzip(bytes.subarray(0, -strays), room);
  return refuse(`a gzipped file is damaged or cut short: ${stream.msg}`);
}

export function contents(owner: string, given: Bytes | readonly Bytes[]): Uint8Array[] {
  const files: readonly unknown[] = Array.isArray(given) ? given : [given];
  if (files.length === 0) refuse(`${owner} was given no files`);
  let room = MOST_BYTES;
  return files.map((file) => {
    if (!ArrayBuffer.isView(file) && Object.prototype.toString.call(file) !== '[object ArrayBuffer]') {
      refuse(`${owner} needs a file's bytes, as an ArrayBuffer or a Uint8Array, but got ${show(file)}`);
    }
    const raw = ArrayBuffer.isView(file)
      ? new Uint8Array(file.buffer, file.byteOffset, file.byteLength)
      : new Uint8Array(file as ArrayBuffer);
    const bytes = raw[0] === 0x1f && raw[1] === 0x8b ? gunzip(raw, room) : raw;
    room -= bytes.length;
    return room < 0 ? tooLarge() : bytes;
  });
}
