// Users' files as plain bytes, within a limit that holds after decompression.
import { Gunzip } from 'fflate';
import { InputError, refuse, show } from '../core/errors.js';

/** The contents of a file, gzipped or not. */
export type Bytes = ArrayBuffer | ArrayBufferView;

const MOST_BYTES = 512 * 2 ** 20;
const tooLarge = (): never =>
  refuse(`the files hold more than the limit of ${MOST_BYTES / 2 ** 20} MB, after decompression`);

/** Decompresses in pieces, so that a file that expands without end is refused early. */
function gunzip(bytes: Uint8Array, room: number): Uint8Array {
  const PIECE = 2 ** 16;
  const pieces: Uint8Array[] = [];
  // A gzip file ends with its size. One that is cut short ends with anything, so that is not believed at once.
  const BELIEVED_AFTER = 2 ** 25;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const sizeAt = (end: number) => (end >= 4 ? view.getUint32(end - 4, true) : 0);
  let size = 0;
  let memberStart = 0;
  const stream = new Gunzip((piece) => {
    size += piece.length;
    if (size > room || (size > BELIEVED_AFTER && sizeAt(bytes.length) > room)) tooLarge();
    pieces.push(piece);
  });
  stream.onmember = () => {
    memberStart = size;
  };
  try {
    for (let at = 0; at < bytes.length; at += PIECE)
      stream.push(bytes.subarray(at, at + PIECE), at + PIECE >= bytes.length);
    const ends = [0, 1, 2, 3].map((stray) => sizeAt(bytes.length - stray));
    if (!ends.includes(size - memberStart)) throw new Error('it does not end with its size');
  } catch (error) {
    if (error instanceof InputError) throw error;
    refuse(`a gzipped file is damaged or cut short: ${(error as Error).message}`);
  }
  const whole = new Uint8Array(size);
  pieces.reduce((at, piece) => {
    whole.set(piece, at);
    return at + piece.length;
  }, 0);
  return whole;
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
