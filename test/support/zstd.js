/** A zstd frame of one block that is stored as it is. */
export function zstdFrameOf(bytes) {
  const start = Buffer.from('28b52ffd0038000000', 'hex');
  start.writeUIntLE(bytes.length * 8 + 1, 6, 3);
  return Buffer.concat([start, bytes]);
}
