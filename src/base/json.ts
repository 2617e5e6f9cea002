import fs from 'node:fs';
import * as v from 'valibot';
import { ifPresent, TenureError } from './errors.js';

/* Everything that tenure stores or sends as JSON is declared as a valibot schema, and read through here. */

export type Shape<T> = v.GenericSchema<unknown, T>;

/** Undefined if the text is not a JSON object. */
export function parseJsonObject(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** Undefined if the value has another shape. Fields that the shape does not name are dropped. */
export function asShape<T>(shape: Shape<T>, value: unknown): T | undefined {
  const result = v.safeParse(shape, value, { abortEarly: true });
  return result.success ? result.output : undefined;
}

/** Like `v.variant('type', options)`, which tries each in turn and words an error for each that does not fit. */
export function byType<Option extends Shape<object> & { entries: { type: { literal: string } } }>(
  options: readonly Option[],
): Shape<v.InferOutput<Option>> {
  const shapes = new Map<unknown, Shape<object>>(options.map((one) => [one.entries.type.literal, one]));
  return v.lazy((value) => shapes.get((value as { type?: unknown } | null)?.type) ?? v.never());
}

/** Checks a value but keeps it as it was written, for one whose fields and their order are hashed. */
export function verbatim<T>(shape: Shape<T>): Shape<T> {
  return v.custom<T>((value) => v.is(shape, value));
}

/** One of a list of names that later releases may add to, so that any text passes. */
export function openChoice<T extends string>(): Shape<T> {
  return v.custom<T>((value) => typeof value === 'string');
}

export function isNewerThan(version: number, stored: Record<string, unknown> | undefined): boolean {
  return typeof stored?.version === 'number' && stored.version > version;
}

/** A JSON document with a `version` field. Adding an optional field needs no new version. */
export class StoredFormat<T extends object> {
  constructor(
    private readonly version: number,
    private readonly shape: Shape<T>,
  ) {}

  /** Throws if a later release wrote it. */
  read(path: string): T | 'missing' | 'damaged' {
    const text = ifPresent(() => fs.readFileSync(path, 'utf8'));
    return text === undefined ? 'missing' : this.decode(text, path);
  }

  decode(text: string, path: string): T | 'damaged' {
    const stored = parseJsonObject(text);
    if (isNewerThan(this.version, stored))
      throw new TenureError(
        'unsupported-version',
        `${path} was written by a newer tenure; upgrade this one.`,
      );
    return (stored?.version === this.version && asShape(this.shape, stored)) || 'damaged';
  }

  encode(value: T, indent?: number): string {
    return `${JSON.stringify({ version: this.version, ...value }, null, indent)}\n`;
  }
}
