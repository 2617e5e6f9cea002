import { setFlagsFromString } from 'node:v8';

/** Patterns and their counted repeats, such as `{3}`, may add up to this many characters in one profile. */
export const MOST_PATTERN_WEIGHT = 4000;

const LINEAR_ENGINE = 'enable-experimental-regexp-engine';
const MOST_REMEMBERED = 1000;
const compiled = new Map<string, RegExp>();
// Reading a screen takes a few milliseconds. The processor's time counts, since the clock's includes waiting for it.
const TIMED_AFTER_MS = 20;
const MOST_PROCESSOR_MS = 80;
let isEngineOn = false;
let limit: { startMs: number; used?: NodeJS.CpuUsage } | undefined;

export class TooSlow extends Error {}

/** Linear time can still be long, so the patterns that `read` runs throw `TooSlow` once they have had their share. */
export function withTimeLimit<Result>(read: () => Result): Result {
  limit = { startMs: performance.now() };
  try {
    return read();
  } finally {
    limit = undefined;
  }
}

function checkTime(): void {
  if (!limit || performance.now() - limit.startMs < TIMED_AFTER_MS) return;
  limit.used ??= process.cpuUsage();
  if (process.cpuUsage(limit.used).user > MOST_PROCESSOR_MS * 1000) throw new TooSlow();
}

/** It is not left on, since V8 drops cached code that was made under other flags. */
function switchEngine(isOn: boolean): void {
  if (isOn !== isEngineOn) setFlagsFromString(`--${isOn ? '' : 'no-'}${LINEAR_ENGINE}`);
  isEngineOn = isOn;
}

/** From Node 22 on, V8 aborts the process if such a pattern is run while its engine is off. */
class LinearPattern extends RegExp {
  override exec(text: string): RegExpExecArray | null {
    checkTime();
    if (!isEngineOn) queueMicrotask(() => switchEngine(false));
    switchEngine(true);
    return super.exec(text);
  }
}

/** V8 runs it in linear time, whatever it says. Throws a `SyntaxError` for one that cannot be run that way. */
export function pattern(source: string, flags: '' | 'g' = ''): RegExp {
  const key = `${flags}/${source}`;
  const known = compiled.get(key);
  if (known) return known;
  if (compiled.size >= MOST_REMEMBERED) compiled.clear();
  const wasOn = isEngineOn;
  switchEngine(true);
  try {
    const made = new LinearPattern(source, `${flags}l`);
    compiled.set(key, made);
    return made;
  } finally {
    switchEngine(wasOn);
  }
}

/** A pattern that is not given matches nothing. */
export function matches(source: string | undefined, line: string | undefined): boolean {
  return source !== undefined && line !== undefined && pattern(source).test(line);
}

export function without(source: string | undefined, line: string): string {
  return source === undefined ? line : line.replace(pattern(source, 'g'), '');
}

/** The time that a line takes grows with this. The engine writes a counted repeat out, at most 16 times. */
export function weightOf(source: string): number {
  const counts = [...source.matchAll(/\{(\d+)(?:,(\d*))?\}/g)].map(([, least, most]) =>
    Number(most || least),
  );
  const repeats = Math.min(
    16,
    counts.reduce((product, count) => product * Math.max(1, count), 1),
  );
  // Each capturing group is carried along by every path through the pattern.
  const groups = source.match(/\((?!\?:)/g)?.length ?? 0;
  return Math.max(1, source.length) * repeats * Math.ceil((groups + 1) / 8);
}
