/** The local midnight before a moment, or one that many days later. */
export function startOfDay(atMs: number, daysLater = 0): number {
  const at = new Date(atMs);
  return new Date(at.getFullYear(), at.getMonth(), at.getDate() + daysLater).getTime();
}

/** The local date, as in 2026-03-01. */
export function nameOfDay(atMs: number): string {
  return new Date(atMs - new Date(atMs).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
