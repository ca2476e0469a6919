import { closeSync, createReadStream, openSync, readSync } from "node:fs";
import { pipeline } from "node:stream";
import { getSystemErrorMap } from "node:util";
import { createGunzip } from "node:zlib";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js";
import { InputError } from "../../cluster/input-error.js";

export const MIB = 1 << 20;
const CHUNK_BYTES = MIB / 4;
const SIGNATURE_BYTES = 3;

type Bytes = AsyncIterable<Uint8Array>;

export function nameOfFile(path: string): string {
  return path === "-" ? "standard input" : path;
}

/** Reads ahead until `enough` says so, and gives what it saw along with the whole stream. */
export async function peek<Chunk>(
  chunks: AsyncIterable<Chunk>,
  enough: (seen: Chunk[]) => boolean,
): Promise<[Chunk[], AsyncIterable<Chunk>]> {
  const iterator = chunks[Symbol.asyncIterator]();
  const seen: Chunk[] = [];
  while (!enough(seen)) {
    const next = await iterator.next();
    if (next.done) break;
    seen.push(next.value);
  }
  async function* whole(): AsyncIterable<Chunk> {
    try {
      yield* seen;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return [seen, whole()];
}

async function signatureOf(bytes: Bytes): Promise<[Buffer, Bytes]> {
  const [seen, whole] = await peek(bytes, (chunks) => Buffer.concat(chunks).length >= SIGNATURE_BYTES);
  return [Buffer.concat([...seen, Buffer.alloc(SIGNATURE_BYTES)], SIGNATURE_BYTES), whole];
}

async function unzipped(bytes: Bytes): Promise<Bytes> {
  const [signature, whole] = await signatureOf(bytes);
  if (signature.readUInt16BE() !== 0x1f8b) return whole;
  // A failure reaches whoever reads the last stream.
  return pipeline(whole, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined);
}

/** Node's own TextDecoder takes twice as long on a stream. */
function decoderFor(start: Uint8Array, name: string): (bytes?: Uint8Array, options?: { stream: boolean }) => string {
  const decoder = new TextDecoder(getBOMEncoding(start) ?? "utf-8", { fatal: true });
  return (bytes, options) => {
    try {
      return decoder.decode(bytes, options);
    } catch {
      throw new InputError(`${name}: is neither UTF-8 text nor UTF-16 with a byte-order mark; save it as UTF-8`);
    }
  };
}

export function unreadable(name: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  const { code = "", errno = 0, message } = error as NodeJS.ErrnoException;
  if (code.startsWith("Z_")) return new InputError(`${name}: the gzip data is damaged or cut short (${message})`);
  return new InputError(`${name}: ${getSystemErrorMap().get(errno)?.[1] ?? message}`);
}

/** The text of a stream, gzipped or not, in pieces. The limit is on the bytes after decompression. */
export async function* streamText(open: () => Bytes, name: string, maxBytes: number): AsyncIterable<string> {
  try {
    const [signature, bytes] = await signatureOf(await unzipped(open()));
    const decode = decoderFor(signature, name);
    let size = 0;
    for await (const chunk of bytes) {
      size += chunk.length;
      if (size > maxBytes) throw tooLarge(name, maxBytes);
      yield decode(chunk, { stream: true });
    }
    yield decode();
  } catch (error) {
    throw unreadable(name, error);
  }
}

export function tooLarge(what: string, limit: number): InputError {
  return new InputError(`${what}: is larger than the limit of ${limit / MIB} MiB`);
}

/** `-` is standard input. */
export function streamFile(path: string, maxBytes: number): AsyncIterable<string> {
  const open = (): Bytes => (path === "-" ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES }));
  return streamText(open, nameOfFile(path), maxBytes);
}

/** A small file, whole. It may be a pipe, whose size is not known beforehand. */
export function readTextFile(path: string, maxBytes: number): string {
  try {
    const buffer = Buffer.allocUnsafe(maxBytes + 1);
    const descriptor = openSync(path, "r");
    let size = 0;
    try {
      for (let read; (read = readSync(descriptor, buffer.subarray(size))) > 0;) size += read;
    } finally {
      closeSync(descriptor);
    }
    if (size > maxBytes) throw tooLarge(path, maxBytes);
    const bytes = buffer.subarray(0, size);
    return decoderFor(bytes, path)(bytes);
  } catch (error) {
    throw unreadable(path, error);
  }
}
