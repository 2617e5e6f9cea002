import { messageOf } from '../../base/errors.js';
import { atMost } from '../../base/time.js';
import type { Variables } from '../../catalog/site.js';
import { readWorktree } from '../../catalog/worktrees.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import { declaredWorkspace, unrecordedWorktree } from '../work/checkout.js';
import { PATIENCE_MS } from '../work/size/order.js';
import { type Change, orderFor, readChange, startMeasuring } from '../work/size/refresh.js';
import type { Subject } from '../work/size/store.js';
import type { AgentState } from './state.js';

export interface Work {
  /** Its folder. Null if its spec names none, or it cannot be told. */
  workspace: string | null;
  /** These three are null unless that is a worktree. */
  branch: string | null;
  /** The branch that its work goes into. Null too if it began at a tag or a commit. */
  base: string | null;
  change: Change | null;
}

export const NO_WORK: Work = { workspace: null, branch: null, base: null, change: null };

/** Where an agent works. It runs no git. */
export interface Place {
  workspace: string | null;
  subject?: Subject | undefined;
  /** Why it cannot be told whether that is a worktree. */
  problem?: string;
}

/** `owners` spares a read for each agent that is known to have no record. */
export function placeOf(observed: ObservedAgent, { HOME }: Variables, owners?: Set<string>): Place {
  const { site, busId, specStatus: spec, foreign } = observed;
  if (foreign) return { workspace: null };
  let workspace: string | null = null;
  try {
    workspace = spec.kind === 'valid' ? declaredWorkspace(site, spec, HOME) : null;
    const isDeclared = spec.kind !== 'valid' || spec.agent.workspace?.worktree;
    const recorded = owners?.has(busId) === false ? undefined : readWorktree(site, busId);
    if (recorded?.made && !recorded.removing)
      return { workspace: recorded.path, subject: { site, busId, record: recorded, isRecorded: true } };
    const record = workspace === null || isDeclared || recorded ? undefined : unrecordedWorktree(workspace);
    return { workspace, subject: record && { site, busId, record, isRecorded: false } };
  } catch (error) {
    return { workspace, problem: messageOf(error) };
  }
}

/** A program that does not say what it does may be writing at any time. */
export function activeAtMs({ state, since }: AgentState): number {
  if (state === 'working' || state === 'running' || state === 'setting-up') return Date.now();
  return since ? Date.parse(since) : 0;
}

export function changeOf({ subject, problem }: Place, sinceMs: number): Change | null {
  if (subject) return readChange(subject, sinceMs);
  return problem === undefined ? null : { size: null, measuredAt: null, isCurrent: false, problem };
}

/** Has those measured that are due, and waits a moment for the quick ones. Gives what is known then. */
export async function measureWork(
  agents: { place: Place; state: AgentState }[],
  environment: Variables,
): Promise<(place: Place) => Work> {
  const sinceMs = Date.now();
  const order = orderFor(
    agents.flatMap(({ place: { subject }, state }) =>
      subject ? { ...subject, activeAtMs: activeAtMs(state) } : [],
    ),
  );
  const measuring = startMeasuring(order, environment);
  if (measuring && order.awaited.length > 0) await atMost(PATIENCE_MS, measuring.awaited);
  return (place) => ({
    workspace: place.workspace,
    branch: place.subject?.record.branch ?? null,
    base: place.subject?.record.base ?? null,
    change: changeOf(place, sinceMs),
  });
}

/** As in `3 files +12 -4`. A figure that may be out of date begins with `~`, and an unknown one is `?`. */
export function describeChange(change: Pick<Change, 'size' | 'isCurrent'> | null | undefined): string {
  if (!change) return '';
  if (!change.size) return '?';
  const { files, added, removed } = change.size;
  const size = files === 0 ? 'none' : `${files} ${files === 1 ? 'file' : 'files'} +${added} -${removed}`;
  return change.isCurrent ? size : `~${size}`;
}
