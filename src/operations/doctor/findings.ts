import type { OnNode } from '../../base/result.js';
import { shellCommand } from '../../base/text.js';
import { hostPath, type Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import { type Hold, isFault, type PluginFault, pluginField } from '../../runtime/observe/hold.js';
import type { Observed, ObservedAgent } from '../../runtime/observe/observation.js';
import { describeBlockers, withKillAsRoot } from '../../runtime/observe/proof.js';
import { runtimeRows } from '../../runtime/observe/rows.js';
import type { Agent } from '../../spec/types.js';
import { leasePlugins } from '../../supervisor/launch/plugin-gate.js';
import { variableIssues } from '../../supervisor/launch/variable-issues.js';
import { fixForSpec } from '../plugins/hook-warnings.js';
import { isDue } from '../status/state.js';
import { taskRows } from '../status/task-rows.js';

export interface Finding extends OnNode {
  severity: 'fault' | 'warn';
  code: string;
  agent: string | null;
  message: string;
  /** A shell command that fixes it, or that shows what to fix. */
  fix: string;
  /** Only if a plugin is not whole. */
  plugin?: PluginFault;
}

type Report = (code: string, agent: string | null, message: string, fix: string) => Finding;
function reporting(severity: Finding['severity']): Report {
  return (code, agent, message, fix) => ({ severity, code, agent, message, fix });
}
export const fault = reporting('fault');
export const warning = reporting('warn');

export function recordFindings(
  site: Site,
  busId: string | null,
  { launches, obstacles }: Pick<Observed, 'launches' | 'obstacles'>,
): Finding[] {
  const fix = (isDamaged: boolean, runtimeId: string): string =>
    isDamaged && busId !== null
      ? commandFor(site, 'down', '--agent', busId)
      : isDamaged
        ? commandFor(site, 'up', '--once')
        : shellCommand('ls', '-la', hostPath(site, 'tasks', runtimeId));
  return [
    ...launches.flatMap(({ error, record }) =>
      error === null
        ? []
        : fault('runtime-unknown', busId, error, fix(record.problem?.kind === 'damaged', record.runtimeId)),
    ),
    ...obstacles.map(({ message, runtimeId }) =>
      fault('runtime-unknown', busId, message, fix(false, runtimeId)),
    ),
  ];
}

/** The tasks that a supervisor would launch now. */
export function downFindings(site: Site, observed: ObservedAgent, report: Report): Finding[] {
  const fix = commandFor(site, 'up', '--once', '--agent', observed.busId);
  return taskRows(observed)
    .filter(isDue)
    .map(({ runtimeId }) =>
      report('down', observed.busId, `${runtimeId} should run, and nothing will start it`, fix),
    );
}

export function fixForPlugins(site: Site, agent: Agent): string | undefined {
  const leased = leasePlugins(site, agent);
  return 'hold' in leased ? leased.hold.plugin?.fix : undefined;
}

function fixForHold({ site, busId, specStatus }: ObservedAgent, { code, plugin }: Hold): string | undefined {
  if (code === 'over-budget' || code === 'unmeasurable-budget')
    return commandFor(site, 'agent', 'show', busId);
  if (code !== 'missing-hook' || specStatus.kind !== 'valid') return plugin?.fix;
  return fixForSpec(site, specStatus.agent, specStatus.path);
}

export function agentFindings(site: Site, observed: ObservedAgent): Finding[] {
  const { busId, specStatus } = observed;
  const agent = specStatus.kind === 'valid' ? specStatus.agent : undefined;
  const findings: Finding[] = [];
  if (observed.suspects.length > 0) {
    const pids = observed.suspects.map(({ pid }) => pid).join(',');
    findings.push(
      fault('runtime-unknown', busId, observed.unknown ?? '', `ps -o pid,user,lstart,args -p ${pids}`),
    );
  }
  // What cannot be seen of the whole host is reported once, for the host.
  if (observed.unknown !== null || observed.foreign !== null) return findings;

  findings.push(...recordFindings(site, busId, observed));
  const left = describeBlockers(runtimeRows(observed));
  const stop = withKillAsRoot(runtimeRows(observed), commandFor(site, 'down', '--agent', busId));
  const finish = withKillAsRoot(runtimeRows(observed), commandFor(site, 'agent', 'retire', busId, '--wait'));
  if (agent?.desiredState === 'retired' && left !== '')
    findings.push(
      fault('retirement-incomplete', busId, `it is retired, but these are left: ${left}`, finish),
    );
  if (specStatus.kind !== 'valid' && observed.launches.length > 0) {
    const fix = specStatus.kind === 'missing' ? stop : commandFor(site, 'validate');
    findings.push(fault('orphan', busId, `nothing will stop or restart ${left}: ${specStatus.message}`, fix));
  }
  const strayPids = observed.strays.flatMap(({ members }) => members.map(({ pid }) => pid));
  if (strayPids.length > 0) {
    const fix = agent?.desiredState === 'running' ? commandFor(site, 'restart', busId) : stop;
    findings.push(fault('stray', busId, `pid ${strayPids.join(', ')} belongs to it but has no record`, fix));
  }

  if (!agent) return findings;
  for (const { runtimeId, task, hold, driftReason, desiredState, runtime } of taskRows(observed)) {
    const restart = commandFor(site, 'restart', `${busId}.${task}`);
    // A restart is refused while a plugin is not whole.
    if (driftReason !== null)
      findings.push(
        warning('drift', busId, `${runtimeId}: ${driftReason}`, fixForPlugins(site, agent) || restart),
      );
    if (hold && isFault(hold) && hold.code !== 'stray' && hold.code !== 'runtime-unknown')
      findings.push({
        ...fault(hold.code, busId, `${runtimeId}: ${hold.message}`, fixForHold(observed, hold) ?? restart),
        ...pluginField(hold),
      });
    if (desiredState === 'absent' && runtime.state === 'running' && agent.desiredState !== 'retired') {
      const fix = commandFor(site, 'up', '--once', '--agent', busId);
      findings.push(
        warning('stop-pending', busId, `${runtimeId} runs, but its spec no longer wants that`, fix),
      );
    }
  }
  return findings;
}

/** An unset name that would hold the agent's next launch. `launchers` is the site as its supervisor sees it. */
export function variableFindings(launchers: Site, observed: ObservedAgent): Finding[] {
  const { site, busId, specStatus } = observed;
  if (specStatus.kind !== 'valid') return [];
  const issues = variableIssues(launchers, specStatus.agent, specStatus.path).filter(
    ({ code }) => code === 'unset-variable',
  );
  // A hold that has come about is reported already.
  if (issues.length === 0 || taskRows(observed).some(({ hold }) => hold?.code === 'unset-variable'))
    return [];
  return issues.map(({ message }) => warning('unset-variable', busId, message, commandFor(site, 'validate')));
}
