import { once, setMaxListeners } from 'node:events';
import * as v from 'valibot';
import { TenureError } from '../../base/errors.js';
import { type OnNode, toFailure } from '../../base/result.js';
import { sleep, throwIfAborted } from '../../base/time.js';
import { formatDuration } from '../../base/units.js';
import { openSite } from '../../catalog/site.js';
import {
  type Activity,
  ACTIVITY_STATES,
  type ActivityState,
  describeActivity,
  unknownActivity,
} from '../../runtime/activity/activity.js';
import { sharedBudgetOf } from '../../runtime/budget/declared.js';
import { type TaskAddress, terminalIn, TerminalLink, withTerminal } from '../../runtime/link.js';
import { discover } from '../../runtime/observe/discover.js';
import { dueIn } from '../../runtime/prompts/settling.js';
import { problemOf } from '../../runtime/prompts/transcripts.js';
import { readLastLook } from '../../runtime/sleep/last-look.js';
import { OPEN_TIMEOUT, TASKS } from '../table/common-fields.js';
import { field, text, toggle, type Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { Deadline } from './deadline.js';
import { awaitNextLaunch, isNotRunning } from './launches.js';
import { awaitOutcome, type TurnDone, type TurnStopped } from './outcome.js';
import { findPrompted, openPrompts } from './records.js';

const INPUT = {
  ids: TASKS,
  until: field(
    v.pipe(v.array(v.picklist(ACTIVITY_STATES)), v.nonEmpty(), v.readonly()),
    `some of ${ACTIVITY_STATES.join(', ')}`,
    `Some of ${ACTIVITY_STATES.join(', ')}`,
    {
      value: 'STATE[,STATE]',
      reader: { expected: 'states', read: (word) => word.split(',').map((state) => state.trim()) },
    },
  ),
  promptId: text('ID', "Wait for this prompt's outcome instead, and print its answer", { flag: 'prompt' }),
  any: toggle('Return at the first agent, not the last'),
  timeoutMs: OPEN_TIMEOUT,
};

export type WaitInput = Values<typeof INPUT>;

export interface AwaitedAgent extends OnNode {
  busId: string;
  runtimeId: string;
  /** Whether it has been in one of the states during the wait. */
  reached: boolean;
  /** The activity with which it reached one, else the latest. */
  activity: Activity;
}

export interface Reached {
  status: 'reached';
  agents: AwaitedAgent[];
}

// Even the shortest timeout leaves a keeper time to say how things stand.
const FIRST_ANSWER_MS = 3000;
const CHECK_DUE_EVERY_MS = 500;

export type Waited = Reached | TurnDone | TurnStopped;

export function checkWait({ ids, until, promptId, any }: WaitInput): void {
  if ((until === undefined) === (promptId === undefined))
    throw new TenureError('usage', 'Give either --until or --prompt.');
  if (promptId !== undefined && (ids.length > 1 || any))
    throw new TenureError('usage', 'A prompt belongs to one agent; name only that.');
}

async function wait(input: WaitInput, context: Context): Promise<Waited> {
  checkWait(input);
  if (input.promptId === undefined) return awaitStates(input, context);
  const deadline = new Deadline(context.signal, input.timeoutMs);
  const { address } = await findPrompted(context.site, input.ids[0] ?? '');
  return awaitOutcome(address, input.promptId, deadline);
}

/** Waits until each agent, or any, is in one of the states. It follows an agent through restarts. */
async function awaitStates(input: WaitInput, context: Context): Promise<Reached> {
  const declarations = await discover(openSite(context.site));
  const addresses = new Map(
    input.ids.map((id) => terminalIn(declarations, id)).map((one) => [one.runtimeId, one]),
  );
  const over = new AbortController();
  const signal = AbortSignal.any([context.signal, over.signal]);
  setMaxListeners(0, signal);
  const followers = [...addresses.values()].map(
    (address) => new StateFollower(address, input.until ?? [], signal),
  );
  const reached = followers.map((follower) => follower.untilReached());
  const agents = (): AwaitedAgent[] => followers.map(({ row }) => row);

  const timedOut = async (): Promise<void> => {
    const deadlineMs = performance.now() + (input.timeoutMs ?? Infinity);
    while (performance.now() < deadlineMs) await sleep(deadlineMs - performance.now(), signal);
    await Promise.race([Promise.all(followers.map(({ heard }) => heard)), sleep(FIRST_ANSWER_MS, signal)]);
    if (input.any ? agents().some((row) => row.reached) : agents().every((row) => row.reached)) return;
    const left = agents().flatMap((row) =>
      row.reached ? [] : `${row.runtimeId} is ${describeActivity(row.activity)}`,
    );
    throw new TenureError('timeout', `After ${formatDuration(input.timeoutMs ?? 0)}, ${left.join('; ')}`);
  };
  try {
    await Promise.race([input.any ? Promise.any(reached) : Promise.all(reached), timedOut()]);
    return { status: 'reached', agents: agents() };
  } catch (error) {
    const { code, message } = toFailure('', error instanceof AggregateError ? error.errors[0] : error);
    throw new TenureError(code, message, { agents: agents() });
  } finally {
    over.abort();
  }
}

class StateFollower {
  readonly row: AwaitedAgent;
  private markHeard = (): void => undefined;
  /** Resolves once the state is first known. */
  readonly heard = new Promise<void>((resolve) => (this.markHeard = resolve));

  constructor(
    private readonly address: TaskAddress,
    private readonly states: readonly ActivityState[],
    private readonly signal: AbortSignal,
  ) {
    this.row = {
      busId: address.busId,
      runtimeId: address.runtimeId,
      reached: false,
      activity: unknownActivity(),
    };
  }

  async untilReached(): Promise<void> {
    for (;;) {
      try {
        await withTerminal(this.address, (link) => this.followLaunch(link), this.signal);
      } catch (error) {
        if (!isNotRunning(error)) throw error;
      }
      throwIfAborted(this.signal);
      // Activity ends with the launch, but for one that sleeps.
      const asleep = this.hasPromptDue() ? undefined : readLastLook(this.address);
      if (this.hear(asleep?.activity ?? unknownActivity())) return;
      await awaitNextLaunch(this.address, this.signal);
    }
  }

  /** Returns when a state is reached, or the launch or the wait is over. */
  private async followLaunch(link: TerminalLink): Promise<void> {
    const { client } = link;
    const closed = once(client, 'close');
    let timer: NodeJS.Timeout | undefined;
    const weigh = (activity: Activity): void => {
      clearTimeout(timer);
      // A program that was woken for its queue is idle for a moment, which it would not have been awake.
      // No news need follow, since that prompt may be a command, or be removed.
      if (link.isWoken && activity.state === 'idle' && this.hasPromptDue())
        timer = setTimeout(weigh, CHECK_DUE_EVERY_MS, activity);
      else if (this.hear(activity)) client.close();
    };
    client.on('message', (message) => {
      if (message.type === 'ended') client.close();
      else if (message.type === 'activity') weigh(message.activity);
    });
    try {
      await link.ask('follow', {});
      await closed;
    } finally {
      clearTimeout(timer);
    }
  }

  private hasPromptDue(): boolean {
    const { site, busId } = this.address;
    // A queue that cannot be read may hold one, and the keeper then says in its activity that it is stuck.
    let isDue = true;
    problemOf(() => {
      const entries = openPrompts(this.address).list();
      const isComing =
        entries.some(({ state }) => state === 'typed') ||
        dueIn(entries).some((entry) => !entry.isContinuation);
      isDue = isComing && !sharedBudgetOf(site, busId)?.isOver;
    });
    return isDue;
  }

  private hear(activity: Activity): boolean {
    if (!this.row.reached)
      Object.assign(this.row, { activity, reached: this.states.includes(activity.state) });
    this.markHeard();
    return this.row.reached;
  }
}

export default defineOperation({
  summary: "Wait until agents are in a state, or for a prompt's outcome",
  effect: 'reads',
  onCluster: 'coordinated',
  input: INPUT,
  run: wait,
});
