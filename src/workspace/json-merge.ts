import { sha256 } from '../base/hash.js';
import { canonical, isSame } from './json.js';
import type { Json, JsonEntry, Target, Upsert } from './types.js';

/** What the merges into one file have done to it. */
export interface MergeLog {
  added: JsonEntry[];
  dropped: JsonEntry[];
}

/** The array elements of a value, and its scalars outside arrays. A null holds nothing. */
export function entriesOf(value: Json | undefined, keys: string[] = []): JsonEntry[] {
  if (value instanceof Map) return [...value].flatMap(([key, member]) => entriesOf(member, [...keys, key]));
  if (value === undefined || value === 'null') return [];
  return (Array.isArray(value) ? value : [value]).map((member) => ({ keys, value: member }));
}

/** A hash, since settings may hold secrets and ids are stored. */
export function entryId({ keys, value }: JsonEntry): string {
  return sha256(JSON.stringify(keys) + canonical(value)).slice(0, 32);
}

/**
 * Objects merge deeply, and arrays as `upsert` says; anything else replaces. An array that is merged into loses
 * the entries whose ids are `obsolete`, and takes the operand's order if all of it is the agent's own. Whatever does not change is the same object as in `document`.
 */
export function mergeJson(
  document: Json | undefined,
  upsert: Upsert,
  { ownEntries, obsolete }: Pick<Target, 'ownEntries' | 'obsolete'>,
  log?: MergeLog,
): Json {
  const own = new Set(ownEntries);
  const note = (list: keyof MergeLog, value: Json | undefined, keys: string[]): void => {
    if (log) log[list] = log[list].concat(entriesOf(value, keys));
  };

  const mergeArrays = (base: Json[], patch: Json[], keys: string[]): Json => {
    const added = lacking(base, patch);
    note('added', added, keys);
    if (upsert.arrays === 'replace') {
      note('dropped', lacking(patch, base), keys);
      return isSame(base, patch) ? base : patch;
    }
    const kept = obsolete?.size ? base.filter((value) => !obsolete.has(entryId({ keys, value }))) : base;
    // Order and repeats matter in some arrays, such as a program's arguments.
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
    if (Array.isArray(base) && Array.isArray(patch)) return mergeArrays(base, patch, keys);
    if (base !== undefined && isSame(base, patch)) return base;
    note('added', patch, keys);
    // To set a scalar that the spec names is the directive's whole point.
    if (typeof base !== 'string' || typeof patch !== 'string') note('dropped', base, keys);
    return patch;
  };

  return merge(document, upsert.patch, []);
}

/** Those of `values` that are not in `array`. */
function lacking(array: Json[], values: Json[]): Json[] {
  return values.filter((value) => !array.some((member) => isSame(member, value)));
}
