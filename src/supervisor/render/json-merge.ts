import { sha256 } from '../../base/hash.js';
import { canonical, isSame } from './json.js';
import type { Json, JsonEntry, Target, Upsert } from './types.js';

/** What the merges into one file have done to it. */
export interface MergeLog {
  added: JsonEntry[];
  /** `isMeant` if the directive asks for just that: it sets a scalar anew, or says to replace. */
  dropped: (JsonEntry & { isMeant: boolean })[];
}

/** Such as `args`, `runtimeArgs` or `command`. */
const ARGUMENTS_KEY = /^(cmd|command|entrypoint)$|(args|argv|arguments)$/i;

/** A program's arguments only make sense whole and in order, so they are one value and never merged. */
export function isArgumentList(value: Json | undefined, key = ''): boolean {
  return Array.isArray(value) && ARGUMENTS_KEY.test(key);
}

/** The scalars and argument lists of a value, and the elements of its other arrays. A null holds nothing. */
export function entriesOf(value: Json | undefined, keys: string[] = []): JsonEntry[] {
  if (value instanceof Map) return [...value].flatMap(([key, member]) => entriesOf(member, [...keys, key]));
  if (value === undefined || value === 'null') return [];
  if (!Array.isArray(value)) return [{ keys, value }];
  if (value.length > 0 && isArgumentList(value, keys.at(-1))) return [{ keys, value }];
  return value.map((member) => ({ keys, value: member }));
}

/** A hash, since settings may hold secrets and ids are stored. */
export function entryId({ keys, value }: JsonEntry): string {
  return sha256(JSON.stringify(keys) + canonical(value)).slice(0, 32);
}

/**
 * Objects merge deeply, and arrays as `upsert` says; anything else replaces, as an argument list does.
 * An array that is merged into loses the entries whose ids are `obsolete`, and takes the operand's order if all of it
 * is the agent's own. Whatever does not change is the same object as in `document`.
 */
export function mergeJson(
  document: Json | undefined,
  upsert: Upsert,
  { ownEntries, obsolete }: Pick<Target, 'ownEntries' | 'obsolete'>,
  log?: MergeLog,
): Json {
  const own = new Set(ownEntries);
  const noteAdded = (value: Json, keys: string[]): void => {
    if (log) for (const entry of entriesOf(value, keys)) log.added.push(entry);
  };
  const noteDropped = (value: Json | undefined, keys: string[], isMeant: boolean): void => {
    if (log) for (const entry of entriesOf(value, keys)) log.dropped.push({ ...entry, isMeant });
  };

  const mergeArrays = (base: Json[], patch: Json[], keys: string[]): Json => {
    const added = lacking(base, patch);
    noteAdded(added, keys);
    if (upsert.arrays === 'replace') {
      noteDropped(lacking(patch, base), keys, true);
      return isSame(base, patch) ? base : patch;
    }
    const kept = obsolete?.size ? base.filter((value) => !obsolete.has(entryId({ keys, value }))) : base;
    // Order and repeats matter in some arrays, such as rules of which the first match counts.
    if (kept.every((value) => own.has(entryId({ keys, value }))) && lacking(patch, kept).length === 0)
      return isSame(base, patch) ? base : patch;
    return added.length === 0 && kept.length === base.length ? base : [...kept, ...added];
  };

  const merge = (base: Json | undefined, patch: Json, keys: string[]): Json => {
    if (base instanceof Map && patch instanceof Map) {
      const merged = [...patch].map(
        ([key, value]) => [key, merge(base.get(key), value, [...keys, key])] as const,
      );
      return merged.every(([key, value]) => value === base.get(key)) ? base : new Map([...base, ...merged]);
    }
    if (Array.isArray(base) && Array.isArray(patch) && !isArgumentList(patch, keys.at(-1)))
      return mergeArrays(base, patch, keys);
    if (base !== undefined && isSame(base, patch)) return base;
    noteAdded(patch, keys);
    noteDropped(
      base,
      keys,
      upsert.arrays === 'replace' || (typeof base === 'string' && typeof patch === 'string'),
    );
    return patch;
  };

  return merge(document, upsert.patch, []);
}

/** Those of `values` that are not in `array`. */
function lacking(array: Json[], values: Json[]): Json[] {
  const present = new Set(array.map(canonical));
  return values.filter((value) => !present.has(canonical(value)));
}
