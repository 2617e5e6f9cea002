import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { LiveAgent } from '../../messages.js';
import { Empty, Loading, Problem, SizeOfChange } from '../parts/bits.js';
import { tell } from '../parts/notices.js';
import { ask } from '../parts/question.js';
import { plural, withoutCommands } from '../parts/words.js';
import { act, type AnswerOf, read, useReading } from '../state/calls.js';
import { isInTurn } from '../state/fleet.js';
import { linkTo } from '../state/route.js';
import { useAbilities } from '../state/session.js';
import { keptText } from '../state/store.js';
import { Patch } from './patch.js';

type Diff = AnswerOf<'diff'>;
type Refusal = { message: string; remedy?: string };

const contentOf = ({ patch, files }: Diff): string => JSON.stringify([patch, files]);

/** Gives why it was not merged, unless it was or the user has backed out. */
async function merge(agent: LiveAgent, seen: Diff, message?: string): Promise<Refusal | undefined> {
  const { id, name } = agent;
  const now = await read('diff', { id, omitBinary: true });
  if (now.status === 'error') return now;
  if (contentOf(now) !== contentOf(seen))
    return { message: 'Its work has changed since it was shown. Read it again.' };
  const result = await act('merge', { id, commit: message });
  if (result.status === 'merged')
    return void tell(`Merged ${name} into ${result.base}${result.isChecked ? '; its check passed' : ''}`);
  if (result.status === 'unchanged') return void tell(`${name} has nothing to merge`);
  if (!('reason' in result) || result.reason !== 'uncommitted' || message !== undefined)
    return 'message' in result ? result : { message: result.status };

  const text = keptText(`commit ${id}`);
  const choice = await ask({
    title: 'Commit its work',
    text: `${name} has left ${plural(result.files.length, 'file')} uncommitted.`,
    field: { label: 'Commit message', text },
    choices: [{ label: 'Commit and merge' }],
  });
  if (!choice) return undefined;
  const refusal = await merge(agent, seen, text.value);
  if (refusal === undefined) text.set('');
  return refusal;
}

function draftPrompt(id: string, text: string): void {
  const draft = keptText(`prompt ${id}`);
  draft.set([draft.value, text].filter(Boolean).join('\n\n'));
  location.hash = linkTo(id, 'conversation');
}

export function Changes({ agent }: { agent: LiveAgent }): VNode {
  const { id, name, state, since, worktree, queue } = agent;
  const { offers, isLive } = useAbilities();
  const occasions = [state, since, JSON.stringify(worktree?.size)];
  const {
    value: diff,
    problem,
    again,
  } = useReading((signal) => read('diff', { id, omitBinary: true }, signal), occasions);
  const [isMerging, setMerging] = useState(false);
  const [refusal, setRefusal] = useState<Refusal>();
  const patch = useMemo(() => diff && <Patch files={diff.files} patch={diff.patch} />, [diff]);
  const isBusy = isInTurn(agent) || (!!queue?.waiting && queue.paused === null);

  async function askToMerge(seen: Diff): Promise<void> {
    const text = `Its work is rebased onto ${seen.base}, and added if the project's check passes.`;
    if (!(await ask({ title: `Merge ${name} into ${seen.base}?`, text, choices: [{ label: 'Merge' }] })))
      return;
    setRefusal(undefined);
    setMerging(true);
    setRefusal(await merge(agent, seen));
    setMerging(false);
    again();
  }

  return (
    <>
      <div class="scroll" tabIndex={0} role="region" aria-label="Changes">
        <div class="column wide stack">
          {problem && <Problem message={problem.message} again={again} />}
          {!diff && !problem && <Loading what="the changes" />}
          {diff?.isRebasing && (
            <p class="callout waits">
              A rebase is unfinished, so the commits that it has yet to repeat are missing.
            </p>
          )}
          {diff?.patch === null && (
            <p class="callout waits">The patch is too long to show here. tenure diff prints it.</p>
          )}
          {diff?.files.length === 0 ? (
            <Empty title={`Nothing that ${diff.base ?? 'its start'} lacks`} />
          ) : (
            patch
          )}
        </div>
      </div>
      {diff && diff.files.length > 0 && (
        <div class="foot">
          <div class="column wide stack">
            {refusal && (
              <Problem
                message={`Not merged. ${refusal.remedy ? withoutCommands(refusal.message) : refusal.message}`}
              />
            )}
            {refusal?.remedy && (
              <button onClick={() => draftPrompt(id, refusal.remedy ?? '')}>Ask it to fix this</button>
            )}
            <div class="row spread">
              <p>
                <SizeOfChange size={diff.size} />
                {isBusy && offers('merge') && <small>It is still at work.</small>}
              </p>
              {offers('merge') && diff.base !== null && (
                <button
                  class="primary"
                  disabled={!isLive || isBusy || isMerging || !!problem}
                  onClick={() => void askToMerge(diff)}
                >
                  {isMerging ? 'Merging…' : `Merge into ${diff.base}`}
                </button>
              )}
            </div>
          </div>
        </div>
      )}
    </>
  );
}
