import { escapeControls, plural } from '../base/text.js';
import { entriesOf, entryId, type MergeLog } from './json-merge.js';
import type { Edit, JsonEntry, Target } from './types.js';

/* Tells the JSON entries that an agent's renders put in a file from everyone else's. */

const KEYS_NAMED = 3;

/** The ids of all that `edits` ask a JSON file to hold. */
export function wantedIds(edits: Edit[]): Set<string> {
  return new Set(
    edits.flatMap((edit) => (edit.kind === 'json-upsert' ? entriesOf(edit.patch).map(entryId) : [])),
  );
}

/** Which of a file's entries are the agent's after a merge, and which of someone else's it drops. */
export function accountFor(
  { edits, ownEntries = [], obsolete }: Target,
  log: MergeLog,
): { own: string[]; lost: JsonEntry[] } {
  const wanted = wantedIds(edits);
  const dropped = new Set(log.dropped.map(entryId));
  const added = log.added.map(entryId).filter((id) => !dropped.has(id));
  const own = [...ownEntries.filter((id) => !obsolete?.has(id)), ...added];
  // What a merge drops after `copy` or `file` came from those.
  const candidates = edits.some(({ kind }) => kind === 'replace') ? [] : log.dropped;
  const lost = candidates.filter((entry) => {
    const id = entryId(entry);
    return !wanted.has(id) && !ownEntries.includes(id);
  });
  return { own: [...new Set(own)], lost };
}

/** Names keys and no values, which may be secrets. */
export function lossWarning({ path, edits }: Target, lost: JsonEntry[], copy: string): string {
  const keys = [...new Set(lost.map((entry) => escapeControls(entry.keys.join('.'))))];
  const named = keys.slice(0, KEYS_NAMED).join(', ') + (keys.length > KEYS_NAMED ? ' and more' : '');
  const replacesArrays = edits.some((edit) => edit.kind === 'json-upsert' && edit.arrays === 'replace');
  return (
    `json-upsert dropped ${plural(lost.length, 'value')} of ${path} that tenure did not write, under ${named}; ` +
    `the file as it was is ${copy}${replacesArrays ? '; arrays="merge" keeps what an array holds' : ''}`
  );
}
