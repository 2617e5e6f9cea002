import { dirname } from 'node:path';

import type { Site } from '../../catalog/paths.js';
import type { Variables } from '../../catalog/site.js';
import type { ProcessStat } from '../../platform/proc.js';
import { type Activity, type Dialog, mostUrgent } from '../../runtime/activity/activity.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import { runsCodingAgent } from '../../runtime/usage/measurable.js';
import { expandPath } from '../../spec/expand.js';
import { type AgentState, type Facts, needsPerson, stateOf, STATES } from '../status/state.js';
import { askedOf } from '../status/turns.js';
import { type Place, placeOf } from '../status/work.js';
import type { Today } from '../usage/today.js';

export interface TerminalPlace {
  site: Site;
  runtimeId: string;
}

/** A running launch on a terminal. */
export interface LiveTerminal extends TerminalPlace {
  tag: string;
  keeperTag: string;
}

/** The facts of an agent's state, and what the screen needs besides. */
export interface AgentFacts extends Facts {
  /** The bus id; for a broken file that suggests none, its path in the catalog. */
  id: string;
  site: Site;
  terminals: LiveTerminal[];
  processes: ProcessStat[];
  folder: string | null;
  /** Only for an agent of this machine. */
  place?: Place | undefined;
  asked?: string | null;
  owner?: string | undefined;
  runsCodingAgent?: boolean | undefined;
  /** For an agent of a cluster, what its node has read for the screen. */
  elsewhere?: { node: string; branch: string | null; memory: number | 'unknown'; today?: Today | undefined };
}

export interface Row extends AgentFacts, AgentState {
  /** The terminal that most needs a person. */
  terminal?: LiveTerminal | undefined;
  /** What that terminal needs, if it is blocked. */
  blockedKind?: Activity['kind'] | undefined;
  /** What its terminals ask, by their tags. */
  dialogs?: Record<string, Dialog | undefined>;
}

export function withLaunches(facts: Facts, observed: ObservedAgent, { HOME = '' }: Variables): AgentFacts {
  const { site, busId, specStatus, launches } = observed;
  const valid = specStatus.kind === 'valid' ? specStatus : undefined;
  const terminals = launches.flatMap(({ pid, keeper, record: { claim, runtimeId, tag } }) =>
    pid !== null && keeper === 'alive' && claim?.kind === 'pty'
      ? { site, runtimeId, tag, keeperTag: claim.keeperTag }
      : [],
  );
  const launch = launches.find(({ record }) => record.tag === terminals[0]?.tag) ?? launches[0];
  const workspace = valid?.agent.workspace;
  return {
    ...facts,
    id: busId,
    site,
    place: placeOf(observed, { HOME }),
    asked: askedOf(valid?.agent.description, facts.turns),
    owner: valid?.agent.owner?.text,
    runsCodingAgent: valid?.agent.tasks.some(runsCodingAgent),
    terminals,
    processes: launches.flatMap(({ members }) => members),
    folder:
      launch?.record.claim?.cwd ??
      (workspace ? expandPath(workspace.text, new Map([['HOME', HOME]]), dirname(valid.path)) : null),
  };
}

export function withoutLaunches(facts: Facts, id: string, site: Site): AgentFacts {
  return { ...facts, id, site, terminals: [], processes: [], folder: null };
}

export function toRow(
  facts: AgentFacts,
  activityOf: (terminal: LiveTerminal) => Activity,
  isSupervised: boolean,
): Row {
  const urgent = mostUrgent(facts.terminals.map((terminal) => ({ terminal, ...activityOf(terminal) })));
  const dialogs = Object.fromEntries(facts.terminals.map((one) => [one.tag, activityOf(one).dialog]));
  return {
    ...facts,
    terminal: urgent?.terminal,
    blockedKind: urgent?.kind,
    dialogs,
    ...stateOf(facts, urgent, isSupervised),
  };
}

/** A prompt or `attach` would wake it. */
export function sleepingTerminalOf({ site, tasks }: Row): TerminalPlace | undefined {
  const task = tasks.find(({ hold }) => hold?.code === 'asleep');
  return task && { site, runtimeId: task.runtimeId };
}

const byName = new Intl.Collator('en', { numeric: true }).compare;

/** Of those that wait for a person, whoever has waited longest comes first. */
export function compareRows(a: Row, b: Row): number {
  return (
    STATES.indexOf(a.state) - STATES.indexOf(b.state) ||
    (needsPerson(a) && Date.parse(a.since ?? '') - Date.parse(b.since ?? '')) ||
    byName(a.id, b.id)
  );
}
