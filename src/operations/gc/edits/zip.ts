import { inflateRawSync } from 'node:zlib';

const DIRECTORY_END = Buffer.from('PK\x05\x06', 'latin1');
const DIRECTORY_ENTRY = 0x02014b50;

/** The bytes of each entry of a zip archive, by its name. */
export function* readZip(zip: Buffer): Generator<[name: string, bytes: Buffer]> {
  const short = (at: number): number => zip.readUInt16LE(at);
  const long = (at: number): number => zip.readUInt32LE(at);
  let entry = long(zip.lastIndexOf(DIRECTORY_END) + 16);
  while (long(entry) === DIRECTORY_ENTRY) {
    const [isDeflated, size, nameBytes, header] = [
      short(entry + 10) !== 0,
      long(entry + 20),
      short(entry + 28),
      long(entry + 42),
    ];
    const start = header + 30 + short(header + 26) + short(header + 28);
    const stored = zip.subarray(start, start + size);
    yield [
      zip.toString('utf8', entry + 46, entry + 46 + nameBytes),
      isDeflated ? inflateRawSync(stored) : stored,
    ];
    entry += 46 + nameBytes + short(entry + 30) + short(entry + 32);
  }
}
