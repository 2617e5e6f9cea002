import { bestEffort, TenureError } from '../../base/errors.js';
import { commandFor } from '../../catalog/site.js';
import type { SpecReader } from '../../runtime/observe/discover.js';
import { doubtsOf } from '../../runtime/observe/doubts.js';
import { removeHistory } from '../../runtime/observe/history.js';
import { type ObservedAgent, specIsUnchanged } from '../../runtime/observe/observation.js';
import {
  describeBlockers,
  findRemains,
  type ProofOptions,
  type TaskState,
  withAdvice,
} from '../../runtime/observe/proof.js';
import type { SentSignal } from '../../runtime/stopper.js';
import { staysDown } from '../../supervisor/reconcile/finished.js';
import { plan } from '../../supervisor/reconcile/plan.js';
import { Drain, type WaitOptions } from './drain.js';
import { lookoutOf } from './lookout.js';
import { unprovenOf } from './unpublish-result.js';

export type StopOptions = WaitOptions & ProofOptions;

export interface StopProof {
  /** What was stopped, as it was found. */
  tasks: TaskState[];
  signals: SentSignal[];
  /** The doubts that were accepted. */
  unproven?: string[];
}

/** Stops the tasks of an agent that is not declared running, until a full observation finds no process of it. */
export async function awaitStop(reader: SpecReader, busId: string, options: StopOptions): Promise<StopProof> {
  const { site } = reader;
  const lookout = lookoutOf(reader);
  const drain = new Drain(lookout, 'reset', options);
  let tasks: TaskState[] | undefined;
  for (;;) {
    const observation = await lookout.observeFully(await reader.read(), busId);
    const agent = observation.agents.get(busId);
    if (!agent) throw new Error(`${busId} was not observed`);
    refuseIfWanted(agent);
    // Only launches that were listed before the spec was last seen may be signalled.
    if (!specIsUnchanged(agent)) continue;

    // Without its record, a job that has finished would run again at the next start.
    const launches = agent.launches.filter((launch) => !(launch.isCollectable && staysDown(agent, launch)));
    const agents = new Map([[busId, { ...agent, launches }]]);
    const remains = findRemains(site, { ...observation, agents }, busId);
    const left = remains.tasks.filter(({ state }) => state !== 'absent');
    tasks ??= left;
    if (remains.verdict === 'none-found') {
      forgetFailures(agent);
      return { tasks, signals: drain.signals, ...unprovenOf(acceptedDoubts(agent, options)) };
    }

    const targets = [{ agent, launches, strays: agent.strays }];
    if (observation.table !== null && (await drain.advance(targets, describeBlockers(left)))) continue;
    if (remains.verdict === 'unknown') throw remains.error;
    const causes = [describeBlockers(left), ...drain.errors].join('; ');
    throw new TenureError(
      'timeout',
      `These are left: ${causes}. Run this command again to go on, or see: ${commandFor(site, 'doctor')}`,
      { tasks: left },
    );
  }
}

function refuseIfWanted({ busId, specStatus }: ObservedAgent): void {
  if (specStatus.kind === 'missing') return;
  if (specStatus.kind !== 'valid') throw new TenureError('invalid-spec', specStatus.message);
  if (specStatus.agent.desiredState === 'running')
    throw new TenureError('aborted', `Someone has started ${busId} again meanwhile.`);
}

/** As a supervisor would, so that a start tries a failed setup again whether or not one runs. */
function forgetFailures(agent: ObservedAgent): void {
  for (const step of plan(agent.specStatus, agent, Date.now()))
    if (step.action === 'forget') bestEffort(() => removeHistory(agent.site, step.runtimeId));
}

function acceptedDoubts(agent: ObservedAgent, { acceptUnproven }: ProofOptions): string[] | undefined {
  const doubts = doubtsOf(agent);
  if (doubts.length === 0) return undefined;
  if (acceptUnproven) return doubts.map(({ message }) => message);
  const accept = commandFor(agent.site, 'stop', agent.busId, '--accept-unproven');
  throw new TenureError(
    'runtime-unknown',
    `Its tasks have ended, but some of its work may go on: ${doubts.map(withAdvice).join('; ')}. To accept that: ${accept}`,
  );
}
