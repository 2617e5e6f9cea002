import { sha256 } from '../base/hash.js';
import { escapeControls, plural } from '../base/text.js';
import { entriesOf, entryId, type MergeLog } from './json-merge.js';
import { Refusal } from './refusal.js';
import type { Edit, JsonEntry, Target } from './types.js';

/* Tells the JSON entries that an agent's renders put in a file from everyone else's. */

const KEYS_NAMED = 3;

/** The ids of all that `edits` ask a JSON file to hold. */
export function wantedIds(edits: Edit[]): Set<string> {
  return new Set(
    edits.flatMap((edit) => (edit.kind === 'json-upsert' ? entriesOf(edit.patch).map(entryId) : [])),
  );
}

/** Which of a file's entries are the agent's after a merge. */
export function ownAfter({ ownEntries = [], obsolete }: Target, log: MergeLog): string[] {
  const dropped = new Set(log.dropped.map(entryId));
  const added = log.added.map(entryId).filter((id) => !dropped.has(id));
  return [...new Set([...ownEntries.filter((id) => !obsolete?.has(id)), ...added])];
}

/**
 * What a change takes from a file that tenure did not write, in words. It names keys and no values, which may be
 * secrets. A merge that was not told to replace anything is refused instead.
 */
export function describeLoss(target: Target, before: Buffer | undefined, log: MergeLog): string | undefined {
  const { path, edits, ownEntries = [], ownHashes } = target;
  if (!before?.length || ownHashes?.includes(sha256(before))) return undefined;
  if (edits.some(({ kind }) => kind === 'replace'))
    return `render replaced ${path}, which tenure did not write`;
  if (log.dropped.length === 0) return undefined;
  const ours = new Set([...wantedIds(edits), ...ownEntries]);
  const lost = log.dropped.filter((entry) => !ours.has(entryId(entry)));
  if (lost.length === 0) return undefined;
  const what = `${plural(lost.length, 'value')} of ${path} that tenure did not write, under ${nameKeys(lost)}`;
  if (edits.some((edit) => edit.kind === 'json-upsert' && edit.arrays === 'replace'))
    return `json-upsert dropped ${what}`;
  throw new Refusal(
    `json-upsert would drop ${what}; give the file and the spec the same shape there, or write arrays="replace".`,
  );
}

function nameKeys(entries: JsonEntry[]): string {
  const keys = [...new Set(entries.map((entry) => escapeControls(entry.keys.join('.'))))];
  return keys.slice(0, KEYS_NAMED).join(', ') + (keys.length > KEYS_NAMED ? ' and more' : '');
}
