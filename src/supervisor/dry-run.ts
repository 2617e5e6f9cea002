import type { Declarations } from '../catalog/declarations.js';
import type { Site } from '../catalog/paths.js';
import { describeExit } from '../runtime/exit.js';
import { lastExitOf } from '../runtime/observe/history.js';
import { type PluginFault, pluginField } from '../runtime/observe/hold.js';
import type { ObservedAgent } from '../runtime/observe/observation.js';
import { observe } from '../runtime/observe/observe.js';
import { isSelected, selectedAgents } from '../runtime/observe/selection.js';
import { judgeStamp } from '../runtime/observe/stamp.js';
import { passGate } from './launch/gate.js';
import type { Run } from './once.js';
import { driftOf } from './reconcile/apply.js';
import { plan } from './reconcile/plan.js';
import { reportCatalog } from './reconcile/spec-problems.js';
import type { Step } from './reconcile/steps.js';

export interface PlannedStep {
  agent: string;
  runtimeId: string | null;
  // Spelt out, since the generator of JSON Schemas cannot read a Step.
  action:
    'launch' | 'collect' | 'adopt' | 'stop' | 'stop-stray' | 'park' | 'hold' | 'wait' | 'leave' | 'forget';
  message: string;
  /** Only if a plugin is why it is held. */
  plugin?: PluginFault;
}

/** What `up` would do now. Writes nothing. */
export async function dryRun(site: Site, { declarations, selection, onChange }: Run): Promise<PlannedStep[]> {
  const observation = await observe(site, declarations, {
    busIds: selectedAgents(selection),
    asIfStamped: judgeStamp(site).kind === 'unstamped',
  });
  if (observation.refusal) throw observation.refusal;
  const problems = reportCatalog(site, declarations, selection);
  for (const error of observation.errors) problems.found('failed', null, error, true);
  problems.conditions.forEach(onChange);

  const planned: PlannedStep[] = [];
  for (const agent of observation.agents.values()) {
    const steps = plan(agent.specStatus, agent, Date.now()).filter(
      (step) => step.action !== 'forget' && isSelected(selection, agent.busId, step.runtimeId),
    );
    for (const step of await withGateHolds(declarations, agent, steps))
      planned.push({
        agent: agent.busId,
        runtimeId: step.runtimeId,
        action: step.action,
        message: describe(agent, step),
        ...('hold' in step && pluginField(step.hold)),
      });
  }
  return planned;
}

async function withGateHolds(specs: Declarations, agent: ObservedAgent, steps: Step[]): Promise<Step[]> {
  const { site, specStatus } = agent;
  const launches = steps.filter((step) => step.action === 'launch');
  if (specStatus.kind !== 'valid' || launches.length === 0) return steps;
  const verdicts = await passGate(
    { site, declarations: specs, specStatus, onRender: null },
    launches.map((step) => step.task),
  );
  return steps.map((step) => {
    const verdict = step.action === 'launch' ? verdicts[launches.indexOf(step)] : undefined;
    return verdict && 'hold' in verdict
      ? { action: 'hold', runtimeId: step.runtimeId ?? '', hold: verdict.hold }
      : step;
  });
}

function describe(agent: ObservedAgent, step: Step): string {
  switch (step.action) {
    case 'launch':
      return step.replaces ? describeExit(lastExitOf(step.replaces)) : `a new ${step.task.kind} task`;
    case 'adopt': {
      const drift = driftOf(agent, step);
      return `pid ${step.launch.pid}${drift ? `; ${drift}` : ''}`;
    }
    case 'stop':
      return `pid ${step.launch.members.map(({ pid }) => pid).join(', ')} (${step.reason})`;
    case 'stop-stray':
      return `pid ${step.stray.members.map(({ pid }) => pid).join(', ')}`;
    case 'park':
    case 'hold':
      return `${step.hold.code}: ${step.hold.message}`;
    case 'leave':
      return step.orphanedBecause ?? 'kept as evidence';
    case 'collect':
    case 'wait':
      return step.launch.state;
    case 'forget':
      return 'its restart history';
  }
}
