// The reader's files, with errors that name them.

/** Runs `work`, and puts `context` before the message of anything that it throws. */
export function explained<Result>(context: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new Error(`${context}: ${(error as Error).message}`);
  }
}

export async function readBytes(file: File, mostMegabytes: number): Promise<Uint8Array> {
  if (file.size === 0) throw new Error(`${file.name} is empty.`);
  if (file.size > mostMegabytes * 2 ** 20) throw new Error(`${file.name} is past the limit of ${mostMegabytes} MB.`);
  try {
    return new Uint8Array(await file.arrayBuffer());
  } catch {
    throw new Error(`${file.name} cannot be opened. It may be a folder, or have changed since it was chosen.`);
  }
}

/** Excel's "Unicode text" is UTF-16, and its plain CSV is often Windows-1252. */
function decodeText(bytes: Uint8Array): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder('utf-16le').decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return new TextDecoder('utf-16be').decode(bytes);
  if (bytes.includes(0)) throw new Error('it is not a text file');
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder('windows-1252').decode(bytes);
  }
}

export async function readText(file: File): Promise<string> {
  const bytes = await readBytes(file, 32);
  const text = explained(`${file.name} cannot be read`, () => decodeText(bytes));
  if (text.trim() === '') throw new Error(`${file.name} is empty.`);
  return text;
}
