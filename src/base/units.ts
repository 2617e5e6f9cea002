const MS_PER_UNIT = new Map<string, number>([
  ['ms', 1],
  ...['', 's', 'sec', 'secs'].map((unit) => [unit, 1000] as const),
  ...['m', 'min', 'mins'].map((unit) => [unit, 60_000] as const),
  ...['h', 'hr', 'hrs'].map((unit) => [unit, 3_600_000] as const),
  ...['d', 'day', 'days'].map((unit) => [unit, 86_400_000] as const),
]);

const BYTES_PER_UNIT = new Map<string, number>([
  ['', 1],
  ['B', 1],
  ...['K', 'M', 'G', 'T'].flatMap((prefix, index) => [
    [`${prefix}iB`, 1024 ** (index + 1)] as const,
    [`${prefix}B`, 1000 ** (index + 1)] as const,
  ]),
]);

function parseQuantity(text: string, scales: Map<string, number>): number | undefined {
  const match = /^(\d{1,16}(?:\.\d{1,16})?) ?([A-Za-z]{0,4})$/.exec(text);
  const scale = match ? scales.get(match[2] ?? '') : undefined;
  if (!match || scale === undefined) return undefined;
  const value = Math.round(Number(match[1]) * scale);
  return Number.isSafeInteger(value) ? value : undefined;
}

/** Milliseconds in "90", "1.5s" or "2 mins"; undefined if it is no duration. */
export function parseDuration(text: string): number | undefined {
  return parseQuantity(text, MS_PER_UNIT);
}

/** Unix milliseconds of "10m" ago, or of "2026-03-01T09:00", which is local; undefined if it is neither. */
export function parseMoment(text: string): number | undefined {
  const agoMs = parseDuration(text);
  if (agoMs !== undefined) return Date.now() - agoMs;
  const [, day, time = '00:00'] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d.*))?$/.exec(text) ?? [];
  const atMs = Date.parse(`${day}T${time}`);
  // Date.parse would take February 31 for a day in March.
  return !Number.isNaN(atMs) && new Date(`${day}T00:00Z`).toISOString().startsWith(`${day}`)
    ? atMs
    : undefined;
}

/** Bytes in "4096", "10MiB" or "2 GB"; undefined if it is no size. */
export function parseSize(text: string): number | undefined {
  return parseQuantity(text, BYTES_PER_UNIT);
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 120_000) return `${Math.floor(ms / 1000)}s`;
  if (ms < 7_200_000) return `${Math.floor(ms / 60_000)}m`;
  if (ms < 172_800_000) return `${Math.floor(ms / 3_600_000)}h`;
  return `${Math.floor(ms / 86_400_000)}d`;
}

export function formatSize(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${'KMGT'[power - 1]}iB`;
}
