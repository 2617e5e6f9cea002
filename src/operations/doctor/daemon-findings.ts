import { recogniseTask } from '../../adapters/recognise.js';
import { commandFor } from '../../catalog/site.js';
import { hidingOption } from '../../platform/hiding.js';
import { doubtsOf } from '../../runtime/observe/doubts.js';
import { declaredTasks, type ObservedAgent } from '../../runtime/observe/observation.js';
import { commandToAccept } from '../../runtime/observe/proof.js';
import { daemonUsesOf } from '../../runtime/observe/shared-daemons.js';
import { describeSharedWork } from '../validate/adapter-issues.js';
import { fault, type Finding, warning } from './findings.js';

/** Work of an agent that may run, or go on running, outside its own processes. */
export function daemonFindings(agent: ObservedAgent): Finding[] {
  const { site, busId, launches, specStatus } = agent;
  const isRetired = specStatus.kind === 'valid' && specStatus.agent.desiredState === 'retired';
  const hasEnded = isRetired || specStatus.kind === 'missing';
  const show = commandFor(site, 'agent', 'show', busId);
  const findings = doubtsOf(agent).flatMap(({ kind, message, fix = commandToAccept(site, busId) }) => {
    if (kind === 'daemon') return (hasEnded ? fault : warning)('shared-daemon', busId, message, fix);
    // Suspects and hidepid have findings of their own.
    if (kind === 'suspect' || (kind === 'unseen' && hidingOption())) return [];
    if (hasEnded) return fault('unproven', busId, message, fix);
    return warning('unproven', busId, message, kind === 'escapee' ? fix : show);
  });
  for (const task of isRetired ? [] : declaredTasks(agent)) {
    const bySpec = describeSharedWork(task);
    const launch = launches.find(({ record, pid }) => record.runtimeId === task.runtimeId && pid !== null);
    const [use] = launch ? daemonUsesOf(agent, launch, launch.members) : [];
    const warn = (message: string, fix: string): number =>
      findings.push(warning('shared-daemon', busId, message, fix));
    if (bySpec !== undefined) warn(`${task.runtimeId}: ${bySpec}`, commandFor(site, 'validate'));
    else if (use) {
      const message = `${task.runtimeId} runs a ${use.program} that no adapter has kept from its shared daemon`;
      // An earlier release launched it, or else a wrapper or a person started the program.
      const isFixedByRestart = !launch?.record.claim?.adapter && recogniseTask(task)?.isAdapted;
      if (isFixedByRestart) warn(message, commandFor(site, 'restart', `${busId}.${task.name}`));
      else warn(`${message}; a wrapper needs adapter "${use.program}", and must pass its arguments on`, show);
    }
  }
  return findings;
}
