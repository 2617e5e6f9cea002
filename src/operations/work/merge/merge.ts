import { TenureError } from '../../../base/errors.js';
import { commandFor } from '../../../catalog/site.js';
import { withWorktreeLock } from '../../../catalog/worktrees.js';
import { enclosingAgent } from '../../../runtime/observe/start-up.js';
import { toEnvironment } from '../../../spec/expand.js';
import { Git } from '../../../supervisor/worktree/git.js';
import { AGENT, ON_WAITING, OPEN_TIMEOUT } from '../../table/common-fields.js';
import { text, toggle, type Values } from '../../table/fields.js';
import { type Context, defineOperation } from '../../table/operation.js';
import { Deadline } from '../../turns/deadline.js';
import { findWorker, requireWorktree, specOf } from '../find.js';
import { HeldWorktree, ON_OUTPUT } from '../held.js';
import { Attempt } from './attempt.js';
import { Pause } from './pause.js';
import { type Merged, type MergeOutcome, MergeRefusal } from './result.js';

const INPUT = {
  id: AGENT,
  squash: toggle('Make one commit of all its work'),
  commit: text(
    'MESSAGE',
    'Commit what is uncommitted, with this message. With --squash, the message of the one commit',
  ),
  into: text('BRANCH', 'The branch to merge into (default: the one that it started from)'),
  timeoutMs: OPEN_TIMEOUT,
};

const EVENTS = { onWaiting: ON_WAITING, onOutput: ON_OUTPUT };

async function merge(input: Values<typeof INPUT>, context: Context<typeof EVENTS>): Promise<MergeOutcome> {
  const { environment, signal, events } = context;
  if (input.commit?.trim() === '') throw new TenureError('usage', 'The message of --commit is empty.');
  const worker = await findWorker(context.site, input.id);
  const { site, busId } = worker;
  if (enclosingAgent(site, () => [busId]))
    throw new TenureError(
      'self-target',
      `This runs inside ${busId}, whose turn it would wait for. Run it from outside.`,
    );
  const spec = await specOf(worker);
  const base = input.into ?? requireWorktree(worker).base;
  if (base === null)
    throw new TenureError(
      'usage',
      `${busId} did not start from a branch. Name the one to merge into: ${commandFor(site, 'merge', input.id, '--into', 'BRANCH')}`,
    );

  const pause = new Pause(worker, new Deadline(signal, input.timeoutMs));
  try {
    await pause.begin(events.onWaiting);
    return await withWorktreeLock(site, busId, signal, (lock) => {
      const attempt = (git: Git): Promise<Merged> => {
        const held = new HeldWorktree(site, busId, requireWorktree(worker), git);
        return new Attempt(held, { ...input, ...events, name: input.id, base, spec, pause }).run();
      };
      const git = new Git(toEnvironment(environment), signal, [lock]);
      // Merges without a check are quick, so they take turns, and none finds that another has moved the base.
      return spec?.agent.check === undefined
        ? git.alone(requireWorktree(worker).repository, attempt)
        : attempt(git);
    });
  } catch (error) {
    if (!(error instanceof MergeRefusal)) throw error;
    const { reason, files, message, remedy, activity } = error;
    const status = reason === 'base-moved' || reason === 'blocked' ? reason : 'failed';
    return {
      status,
      busId,
      base,
      reason,
      files,
      message,
      ...(remedy && { remedy }),
      ...(activity && { activity }),
    };
  } finally {
    pause.release();
  }
}

export default defineOperation({
  summary: "Rebase an agent's work, check it, and add it to the branch that it started from",
  effect: 'writes',
  onCluster: 'local-only',
  input: INPUT,
  events: EVENTS,
  run: merge,
});
