/** Why something may not be deleted now, with the class of `gc` that this puts it in. */
export interface Objection {
  class: 'safe_after_closeout' | 'retain' | 'unknown';
  reason: string;
}

export const inUse = (reason: string): Objection => ({ class: 'safe_after_closeout', reason });
export const retained = (reason: string): Objection => ({ class: 'retain', reason });
export const unknown = (reason: string): Objection => ({ class: 'unknown', reason });

export function withinGrace(what: string, sinceMs: number, graceMs: number): Objection[] {
  const endsMs = sinceMs + graceMs;
  if (graceMs === 0 || endsMs <= Date.now()) return [];
  return [retained(`${what}, but its grace (--grace) lasts until ${graceEnd(sinceMs, graceMs)}`)];
}

/** ISO 8601. */
export function graceEnd(sinceMs: number, graceMs: number): string {
  return new Date(Math.min(sinceMs + graceMs, 8.64e15)).toISOString();
}

export function describeObjections(objections: readonly Objection[]): string {
  return objections.map(({ reason }) => reason).join('; ');
}
