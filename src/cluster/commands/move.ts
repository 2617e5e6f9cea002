import { TenureError } from '../../base/errors.js';
import { randomName } from '../../base/files.js';
import type { Body } from '../../base/result.js';
import { plural } from '../../base/text.js';
import type { WaitOptions } from '../../operations/lifecycle/drain.js';
import type { WaitContext } from '../../operations/lifecycle/fields.js';
import type { Moved, MoveInput, MoveResult } from '../../operations/lifecycle/move.js';
import { describeBlockers, type ProofOptions, type TaskState } from '../../runtime/observe/proof.js';
import type { SentSignal } from '../../runtime/stopper.js';
import { call, CallFailed } from '../calls/call.js';
import type { ResultOf } from '../calls/exchange.js';
import type { Luggage } from '../node/belongings.js';
import type { Nomad } from '../nomad/http.js';
import { listNodes } from '../nomad/scheduler.js';
import { refuseOldNode } from '../nomad/version.js';
import { settle } from '../placement/settle.js';
import { describeBlock, readJobState } from '../placement/trouble.js';
import type { AgentRecord, Entry, NodeName } from '../store/entry.js';
import { clusterCommand, notFound, requireEntry } from '../store/lookup.js';
import { claim, isOutdated, updateEntry } from '../store/store.js';
import { doubtsIn } from './abandoned.js';

const START_PATIENCE_MS = 60_000;
// The variable has room for only so many.
const MOST_ABANDONED = 8;

type MoveOptions = MoveInput & WaitOptions;
type Next = NonNullable<AgentRecord['next']>;
type Placed = Entry & { node: NodeName };

/** What the old node has said of its end of the agent, or the operator in its place. */
type Ending =
  | { status: 'pending'; signals: SentSignal[]; tasks: TaskState[] }
  | {
      status: 'ended';
      signals: SentSignal[];
      isProven: boolean;
      luggage: Luggage | null;
      unproven?: string[] | undefined;
    };
type Ended = Extract<Ending, { status: 'ended' }>;
type Evidence = Pick<Moved, 'isProven' | 'leftBehind' | 'unproven'>;

/** Takes room on another node, ends the agent with proof, carries its mail over, and only then names the new node. */
export async function move(nomad: Nomad, input: MoveInput, context: WaitContext): Promise<Body<MoveResult>> {
  const first = await requireEntry(nomad, input.id);
  const { busId } = first;
  const target = await findNode(nomad, input.to);
  const signals: SentSignal[] = [];
  const fields = { busId, from: first.node?.name ?? null, node: target.name, signals };
  let evidence: Evidence = { isProven: true, leftBehind: [] };

  // Each write may lose a race, so every step starts from a new read.
  for (;;) {
    const entry = await settle(nomad, busId);
    if (entry?.createIndex !== first.createIndex) throw notFound(busId);
    const { node } = entry;
    const { next, incarnation } = entry.record;
    if (node?.id === target.id && !next)
      return { status: first.node?.id === target.id ? 'unchanged' : 'moved', ...fields, ...evidence };
    if (node?.id === target.id || next?.node.id !== target.id) {
      await aimAt(nomad, entry, target);
      continue;
    }
    await takeRoom(nomad, entry, next);
    // It has never run. Only a claim settles the race with a node that has just found room for it.
    if (!node) {
      await claim(nomad, incarnation, target);
      continue;
    }
    const placed = { ...entry, node };
    const ending = await endOnOldNode(nomad, placed, { ...input, ...context.events });
    if (!ending) continue;
    signals.push(...ending.signals);
    if (ending.status === 'pending') {
      const { tasks } = ending;
      const message = `${busId} has not ended on ${node.name}: ${describeBlockers(tasks)}. Run this command again to go on.`;
      return { status: 'retirement-pending', ...fields, node: node.name, tasks, message };
    }
    await handOver(nomad, placed, next, ending);
    evidence = { ...evidence, ...evidenceOf(ending) };
  }
}

async function findNode(nomad: Nomad, name: string): Promise<NodeName> {
  if (name === '') throw new TenureError('usage', 'Name the node to move to, with --to.');
  const nodes = await listNodes(nomad);
  const named = nodes.filter(({ Name }) => Name === name);
  const all = named.length > 0 ? named : nodes.filter(({ ID }) => name.length >= 4 && ID.startsWith(name));
  // A machine that was set up again leaves its old self behind, as down.
  const [node, other] = all.length > 1 ? all.filter(({ Status }) => Status === 'ready') : all;
  if (node && !other) {
    await refuseOldNode(nomad, node.ID);
    return { id: node.ID, name: node.Name };
  }
  if (all.length > 0)
    throw new TenureError(
      'ambiguous',
      `${name} could be ${all.map(({ ID }) => ID).join(' or ')}. Use the id.`,
    );
  throw new TenureError(
    'not-found',
    `The cluster has no node ${name}. It has: ${nodes
      .map(({ Name }) => Name)
      .sort()
      .join(', ')}`,
  );
}

/** Notes where the agent goes next. A move to its own node calls off one that has begun. */
async function aimAt(nomad: Nomad, entry: Entry, target: NodeName): Promise<void> {
  const next = entry.node?.id === target.id ? null : { incarnation: randomName(), node: target };
  await updateEntry(nomad, entry, { next });
}

async function callOff(nomad: Nomad, entry: Entry): Promise<void> {
  if (await updateEntry(nomad, entry, { next: null })) await settle(nomad, entry.busId);
}

/** Before anything is stopped. If the new node cannot serve, the move is called off. */
async function takeRoom(nomad: Nomad, entry: Entry, next: Next): Promise<void> {
  const { busId } = entry;
  try {
    await call(nomad, entry, 'ready', {}, { berth: next, patienceMs: START_PATIENCE_MS });
  } catch (error) {
    if (!(error instanceof CallFailed) || !['runtime-unknown', 'node-unfit'].includes(error.code))
      throw error;
    const state = await readJobState(nomad, busId, next);
    await callOff(nomad, entry);
    const cause = state.blocked
      ? `${next.node.name} is drained, down or full (${describeBlock(state.blocked)}).`
      : error.explanation;
    throw new TenureError(state.blocked ? 'no-room' : error.code, `${busId} was not moved: ${cause}`, {
      busId,
      node: entry.node?.name,
    });
  }
}

/** Undefined if the variable has changed meanwhile, so that the node's answer is about the past. */
async function endOnOldNode(nomad: Nomad, entry: Placed, options: MoveOptions): Promise<Ending | undefined> {
  const { busId, node } = entry;
  const released = await release(nomad, entry, options);
  if (!released)
    return {
      status: 'ended',
      signals: [],
      isProven: false,
      luggage: null,
      unproven: forgetOldest(entry, options),
    };
  const { proof, luggage, queued } = released;
  if (queued) {
    await callOff(nomad, entry);
    throw wouldLosePrompts(entry, queued);
  }
  if (!proof || (luggage?.leftBehind.length && !options.leaveBehind)) {
    await callOff(nomad, entry);
    throw wouldLeaveBehind(entry, luggage?.leftBehind ?? []);
  }
  if (proof.status === 'superseded' || proof.status === 'generation-conflict') {
    if (await isOutdated(nomad, entry)) return undefined;
    throw new TenureError(
      'runtime-unknown',
      `${node.name} has another version of ${busId} than the servers have.`,
    );
  }
  if (proof.status === 'error') {
    const doubts = doubtsIn(proof);
    // The node's own advice on a doubt is to remove the agent.
    const cause = doubts.unproven
      ? `it is stopped on ${node.name}, but ${doubts.unproven.join('; ')}. To go on without proof, add --accept-unproven.`
      : proof.message;
    const message = `${busId} was not moved: ${cause} To call the move off: ${callOffCommand(entry)}`;
    throw new TenureError(proof.code, message, { busId, node: node.name, ...doubts });
  }
  const signals = proof.signals ?? [];
  if (proof.status === 'retirement-pending') return { status: 'pending', signals, tasks: proof.tasks };
  return { status: 'ended', signals, isProven: true, luggage, unproven: proof.unproven };
}

/** The doubt that one more take-over pushes out of the variable, if there is one and it is accepted. */
function forgetOldest(
  { busId, record: { abandoned = [] } }: Entry,
  options: ProofOptions,
): string[] | undefined {
  const oldest = abandoned.at(-MOST_ABANDONED);
  if (!oldest) return undefined;
  const doubt = `${busId} was taken over from ${oldest.node.name}, which has not said that it has ended there`;
  if (options.acceptUnproven) return [doubt];
  throw new TenureError(
    'runtime-unknown',
    `${doubt}, and one more take-over forgets that. To go on, add --accept-unproven.`,
  );
}

function wouldLeaveBehind({ busId, node }: Placed, left: Luggage['leftBehind']): TenureError {
  const list = left.map(({ path, what }) => `${path} (${what})`).join('; ');
  return new TenureError(
    'in-use',
    `${busId} was not moved, since this would stay on ${node.name}: ${list}. Have it push its work or, to move it all the same, add --leave-behind.`,
    { busId, node: node.name, leftBehind: left.map(({ path }) => path) },
  );
}

function wouldLosePrompts({ busId, node }: Placed, queued: number): TenureError {
  const [list, remove] = [
    clusterCommand('queue', 'ls', busId),
    clusterCommand('queue', 'rm', busId, '--all'),
  ];
  return new TenureError(
    'in-use',
    `${busId} was not moved, since it has ${plural(queued, 'prompt')} queued on ${node.name}. Let the queue run out, or empty it and fill it again after the move. To see it: ${list}. To empty it: ${remove}`,
    { busId, node: node.name, queued },
  );
}

/** By its id, since the name may be another client's by now. */
function callOffCommand({ busId, node }: Placed): string {
  return clusterCommand('agent', 'move', busId, '--to', node.id.slice(0, 8));
}

/** Undefined if the old node is silent and the operator vouches for it. */
async function release(
  nomad: Nomad,
  entry: Placed,
  { timeoutMs, takeOver, leaveBehind, acceptUnproven, onWaiting }: MoveOptions,
): Promise<ResultOf<'release'> | undefined> {
  try {
    return await call(
      nomad,
      entry,
      'release',
      { timeoutMs, leaveBehind, acceptUnproven },
      { onEvent: onWaiting },
    );
  } catch (error) {
    if (!(error instanceof CallFailed) || error.code !== 'runtime-unknown') throw error;
    if (takeOver) return undefined;
    const advice = `Nothing proves that it has ended there, so it was not moved. If that machine is gone for good, add --take-over. To call the move off: ${callOffCommand(entry)}`;
    throw new TenureError(error.code, `${error.statement} ${advice}`, error.details);
  }
}

/** Carries the mail over, and then names the new node. */
async function handOver(
  nomad: Nomad,
  entry: Placed,
  next: Next,
  { isProven, luggage }: Ended,
): Promise<void> {
  if (luggage) await call(nomad, entry, 'receive', { files: luggage.files }, { berth: next });
  const unheard = isProven ? [] : [{ incarnation: entry.record.incarnation, node: entry.node }];
  const abandoned = [...(entry.record.abandoned ?? []), ...unheard].slice(-MOST_ABANDONED);
  // Only over the version at which the old node has ended it. A later one starts it there again.
  await updateEntry(nomad, entry, { ...next, next: null, abandoned });
}

function evidenceOf({ isProven, luggage, unproven }: Ended): Evidence {
  return {
    isProven,
    leftBehind: luggage?.leftBehind.map(({ path }) => path) ?? [],
    ...(unproven && { unproven }),
  };
}
