import { gunzipSync } from 'node:zlib';

const BLOCK_BYTES = 512;

/** The regular files of a package's tarball, by their paths below its top folder. */
export function* readTarball(packed: Buffer): Generator<[name: string, bytes: Buffer]> {
  const tar = packed[0] === 0x1f && packed[1] === 0x8b ? gunzipSync(packed) : packed;
  let longName: string | undefined;
  for (let at = 0; tar[at];) {
    const field = (start: number, length: number): string =>
      tar.toString('utf8', at + start, at + start + length).replace(/\0.*/s, '');
    const [type, size] = [field(156, 1), parseInt(field(124, 12), 8) || 0];
    const name = longName ?? [field(345, 155), field(0, 100)].filter(Boolean).join('/');
    const bytes = tar.subarray(at + BLOCK_BYTES, at + BLOCK_BYTES + size);
    // These two kinds of entry hold the name of the next.
    if (type === 'x') longName = /^\d+ path=(.*)$/m.exec(bytes.toString())?.[1];
    else longName = type === 'L' ? bytes.toString().replace(/\0$/, '') : undefined;
    if (type === '0' || type === '') yield [name.slice(name.indexOf('/') + 1), bytes];
    at += BLOCK_BYTES * (1 + Math.ceil(Math.max(size, 0) / BLOCK_BYTES));
  }
}
