/* JSON has no bytes, and an operation's input and what its listeners hear may hold some. */

const BYTES = '$base64';

export function pack(value: unknown): unknown {
  if (value instanceof Uint8Array) return { [BYTES]: Buffer.from(value).toString('base64') };
  return mapParts(value, pack);
}

export function unpack(value: unknown): unknown {
  const base64 = (value as Record<string, unknown> | null | undefined)?.[BYTES];
  return typeof base64 === 'string' ? Buffer.from(base64, 'base64') : mapParts(value, unpack);
}

function mapParts(value: unknown, map: (part: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map(map);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, map(part)]));
}
