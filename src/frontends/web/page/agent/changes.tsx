import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { LiveAgent } from '../../messages.js';
import { Empty, Loading, Problem, SizeOfChange } from '../parts/bits.js';
import { read, useReading } from '../state/calls.js';
import { isInTurn } from '../state/fleet.js';
import { linkTo } from '../state/route.js';
import { useAbilities } from '../state/session.js';
import { addToDraft } from './composer.js';
import { useMerging } from './merging.js';
import { Patch } from './patch.js';

export function Changes({ agent }: { agent: LiveAgent }): VNode {
  const { id, state, since, worktree, queue } = agent;
  const { offers, isLive } = useAbilities();
  const occasions = [state, since, JSON.stringify(worktree?.size)];
  const {
    value: diff,
    problem,
    again,
  } = useReading((signal) => read('diff', { id, omitBinary: true }, signal), occasions);
  const { isMerging, refusal, remedy, forgetRefusal, begin } = useMerging(agent, again);
  const patch = useMemo(() => diff && <Patch files={diff.files} patch={diff.patch} />, [diff]);
  const isBusy = isInTurn(agent) || (!!queue?.waiting && queue.paused === null);

  function askForFix(): void {
    addToDraft(id, remedy);
    forgetRefusal();
    location.hash = linkTo(id, 'conversation');
  }

  return (
    <>
      <div class="scroll" tabIndex={0} role="region" aria-label="Changes">
        <div class="column wide stack">
          {diff && (
            <div class="row spread">
              <h2 class="hint">
                {diff.branch}, against {diff.base ?? 'its start'}
              </h2>
              <button class="plain" disabled={!isLive} onClick={again}>
                Refresh
              </button>
            </div>
          )}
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
            {refusal && <Problem message={`Not merged. ${refusal}`} />}
            {refusal && (
              <div class="buttons">
                <button onClick={forgetRefusal}>Dismiss</button>
                {remedy && <button onClick={askForFix}>Ask it to fix this</button>}
              </div>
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
                  onClick={() => void begin(diff)}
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
