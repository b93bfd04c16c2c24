// The binary that the package carries as text. The worker's bundle leaves this file out, since workers are sent it.
import embedded from 'embedded:binary';
import { inflateRaw } from 'pako';

export default function unpackBinary(): Uint8Array {
  const characters = atob(embedded);
  const deflated = new Uint8Array(characters.length);
  for (let i = 0; i < deflated.length; i++) deflated[i] = characters.charCodeAt(i);
  // In one piece it takes half as long, since the engine optimises the inner loop only once.
  return inflateRaw(deflated, { chunkSize: 4 * deflated.length });
}
