import { sha256 } from '../../base/hash.js';
import { escapeControls, plural } from '../../base/text.js';
import { entriesOf, entryId, isArgumentList, type MergeLog } from './json-merge.js';
import { Refusal } from './refusal.js';
import type { Edit, JsonEntry, Target } from './types.js';

/* Tells the JSON entries that an agent's renders put in a file from everyone else's. */

const KEYS_NAMED = 3;

/** The ids of all that `edits` ask a JSON file to hold. */
export function wantedIds(edits: Edit[]): Set<string> {
  const entries = edits.flatMap((edit) => (edit.kind === 'json-upsert' ? entriesOf(edit.patch) : []));
  return new Set([...entries, ...entries.flatMap(wordsOf)].map(entryId));
}

/** The footprints of 0.1 have an id for each word of an argument list, and none for the list. */
function wordsOf({ keys, value }: JsonEntry): JsonEntry[] {
  return Array.isArray(value) && isArgumentList(value, keys.at(-1))
    ? value.map((word) => ({ keys, value: word }))
    : [];
}

/** Which of a file's entries are the agent's after a merge. */
export function ownAfter({ ownEntries = [], obsolete }: Target, log: MergeLog): string[] {
  const dropped = new Set(log.dropped.map(entryId));
  const added = log.added.map(entryId).filter((id) => !dropped.has(id));
  return [...new Set([...ownEntries.filter((id) => !obsolete?.has(id)), ...added])];
}

/**
 * What a change takes from a file that tenure did not write, in words. It names keys and no values, which may be
 * secrets. A merge that would drop what it was not told to is refused instead.
 */
export function describeLoss(target: Target, before: Buffer | undefined, log: MergeLog): string | undefined {
  const { path, edits, ownEntries = [], ownHashes } = target;
  if (!before?.length || ownHashes?.includes(sha256(before))) return undefined;
  if (edits.some(({ kind }) => kind === 'replace'))
    return `render replaced ${path}, which tenure did not write`;
  if (log.dropped.length === 0) return undefined;
  const ours = new Set([...wantedIds(edits), ...ownEntries]);
  const isOurs = (entry: JsonEntry): boolean => {
    const words = wordsOf(entry).map(entryId);
    return ours.has(entryId(entry)) || (words.length > 0 && words.every((id) => ownEntries.includes(id)));
  };
  const lost = log.dropped.filter((entry) => !isOurs(entry));
  if (lost.length === 0) return undefined;
  const describe = (entries: JsonEntry[]): string =>
    `${plural(entries.length, 'value')} of ${path} that tenure did not write, under ${nameKeys(entries)}`;
  const unmeant = lost.filter(({ isMeant }) => !isMeant);
  if (unmeant.length === 0) return `json-upsert dropped ${describe(lost)}`;
  const fix = unmeant.some(({ keys, value }) => isArgumentList(value, keys.at(-1)))
    ? "a program's arguments cannot be merged, so make the file and the spec agree there"
    : 'give the file and the spec the same shape there';
  throw new Refusal(`json-upsert would drop ${describe(unmeant)}; ${fix}, or write arrays="replace".`);
}

function nameKeys(entries: JsonEntry[]): string {
  const keys = [...new Set(entries.map((entry) => escapeControls(entry.keys.join('.'))))];
  return keys.slice(0, KEYS_NAMED).join(', ') + (keys.length > KEYS_NAMED ? ' and more' : '');
}
