import { TenureError } from '../../base/errors.js';
import type { Call, Past, Relaunch } from '../adapter.js';
import { indexesOf, optionsNamed, optionValue } from '../options.js';
import { ArgumentRules } from '../profile/arguments.js';
import { SHIPPED_PROFILES } from '../profile/shipped.js';
import { type CarriedSettings, wouldKeep } from '../terms.js';
import { recordsOf } from './messages.js';

const rules = new ArgumentRules(SHIPPED_PROFILES.gemini.arguments);
/** Each begins a conversation, and cannot stand beside `--resume`. */
const BEGINNINGS = ['--session-id', '--session-file'];

/** A resume takes all else from its arguments. */
export function carriedSettings({ args }: Call): CarriedSettings {
  const parsed = rules.parse(args);
  const folders = optionsNamed(parsed, '--include-directories').flatMap(({ values }) => values);
  return { beginning: optionValue(parsed, ...BEGINNINGS), folders: folders.join() || undefined };
}

export function relaunch(
  { conversation, isResumed, isChosen, resumeWords, changed }: Past,
  call: Call,
): Relaunch {
  const parsed = rules.parse(call.args);
  const { id, transcript } = conversation;
  // It refuses the id of a transcript that it has, even an empty one.
  if (!isResumed)
    return {
      added: [],
      dropped:
        optionValue(parsed, '--session-id') === id ? indexesOf(optionsNamed(parsed, '--session-id')) : [],
    };
  if (optionsNamed(parsed, '-w', '--worktree').length > 0)
    throw new TenureError(
      'usage',
      'Gemini CLI cannot go back into the worktree that its --worktree made; take that out, and give the spec a worktree',
    );
  const beginning = optionValue(parsed, ...BEGINNINGS);
  if (changed.includes('beginning') && beginning !== undefined && beginning !== id)
    throw wouldKeep(
      'Gemini CLI',
      'its earlier conversation',
      'put the old --session-id or --session-file back',
    );
  if (changed.includes('folders') && transcript !== null && hasRecordedFolders(transcript))
    throw wouldKeep(
      'Gemini CLI',
      'the folders that /directory add recorded',
      'put the old --include-directories back',
    );
  return { added: isChosen ? [] : resumeWords, dropped: indexesOf(optionsNamed(parsed, ...BEGINNINGS)) };
}

/** `/directory add` records all of them, also those from its arguments. */
function hasRecordedFolders(transcript: string): boolean {
  for (const { $set } of recordsOf(transcript))
    if ($set instanceof Object && 'directories' in $set) return true;
  return false;
}
