import { messageOf } from '../../base/errors.js';
import { digestOnDisk } from '../../catalog/spec-file.js';
import type { GateHold } from '../../runtime/observe/hold.js';
import { expandPath } from '../../spec/expand.js';
import { kdlString } from '../../spec/quote.js';
import { isProvided, ownRecord, provideWorktree, type WorktreeOrder } from '../worktree/provide.js';
import type { GateContext } from './context.js';
import { lacksVariableIn } from './environment.js';
import { renderSubject } from './rendering.js';
import { whileSpecStands } from './spec-watch.js';

/** Makes the worktree that the spec declares, unless it is there. */
export async function holdForWorktree({
  site,
  specStatus,
  onRender,
}: GateContext): Promise<GateHold | undefined> {
  const { agent, path: specPath, sha256 } = specStatus;
  const { worktree, text = '' } = agent.workspace ?? {};
  if (!worktree) return undefined;
  const { workspace, environment, specFolder } = renderSubject(site, agent, specPath);
  const hold = (message: string): GateHold => ({ code: 'no-worktree', message });
  if (lacksVariableIn([text, worktree.of], environment))
    return { ...hold('its workspace names a variable that is not set'), lacksVariable: true };

  const [from, branch] = [worktree.from, worktree.branch ?? agent.identity];
  const order: WorktreeOrder = {
    ...{ site, busId: agent.busId, path: workspace, branch, from, isNewAgent: false },
    source: expandPath(worktree.of, environment, specFolder),
    takes: from === branch ? 'work' : from === null && worktree.branch !== null ? 'branch' : 'nothing',
    howToGoOn: `write from=${kdlString(branch)} in its workspace`,
  };
  try {
    if (isProvided(order)) return undefined;
    // So that a restart stops nothing for a launch that is sure to be held.
    ownRecord(order);
    if (onRender === null)
      return { ...hold(`the worktree ${workspace} is yet to be made`), endsAtLaunch: true };
    const isWanted = (): boolean => digestOnDisk(specPath) === sha256;
    const { isNew } = await whileSpecStands(specStatus, (signal) =>
      provideWorktree({ ...order, isWanted }, environment, signal),
    );
    if (isNew) onRender('note', `made the worktree ${workspace}, on the branch ${branch}`);
    return undefined;
  } catch (error) {
    return hold(messageOf(error));
  }
}
