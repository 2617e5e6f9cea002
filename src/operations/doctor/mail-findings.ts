import { messageOf } from '../../base/errors.js';
import { plural, shellCommand } from '../../base/text.js';
import { throwIfAborted } from '../../base/time.js';
import type { Declarations } from '../../catalog/declarations.js';
import { MOST_CRASHES, readNotices } from '../../catalog/mail/notices.js';
import { readPresence, statusPath } from '../../catalog/presence.js';
import { commandFor } from '../../catalog/site.js';
import { describeActivity } from '../../runtime/activity/activity.js';
import type { Observation, ObservedAgent } from '../../runtime/observe/observation.js';
import { isSelected } from '../../runtime/observe/selection.js';
import type { Supervisor } from '../../runtime/observe/supervisor-claim.js';
import type { Agent } from '../../spec/types.js';
import { dingTerminalOf, lacksTerminalForDing } from '../../supervisor/ding/terminal.js';
import { addressOfAgent } from '../../supervisor/mail/addresses.js';
import { clearSeat } from '../../supervisor/mail/succession.js';
import { activitiesOf } from '../status/task-rows.js';
import { fault, type Finding, warning } from './findings.js';

/** Inboxes that cannot be read, and mail that waits for a notice which cannot be typed. */
export async function mailFindings(
  declarations: Declarations,
  { agents }: Observation,
  supervisor: Supervisor | undefined,
  signal: AbortSignal,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const observed of agents.values()) {
    const { site, busId, specStatus } = observed;
    if (specStatus.kind !== 'valid' || specStatus.agent.desiredState !== 'running') continue;
    const { agent } = specStatus;
    const { mailbox, folder } = addressOfAgent(declarations, agent);
    if (lacksTerminalForDing(agent)) {
      const message = 'it declares ding, but has no terminal to announce its mail in';
      findings.push(warning('ding', busId, message, shellCommand('grep', '-n', 'ding', specStatus.path)));
    }
    try {
      clearSeat(declarations, agent);
      const unread = mailbox.unread();
      if (!agent.ding || unread.length === 0) continue;
      const { told, problem } = readNotices(site, busId);
      const withheld = unread.filter((name) => {
        const { times = 0, tag } = told.get(name) ?? {};
        return times >= MOST_CRASHES && !observed.launches.some(({ record }) => record.tag === tag);
      }).length;
      if (withheld > 0) {
        const message = `${plural(withheld, 'message')} will not be announced until it is restarted: it crashed ${MOST_CRASHES} times after being told`;
        findings.push(warning('unannounced-mail', busId, message, commandFor(site, 'message', 'ls', busId)));
      }
      const waiting = unread.filter((name) => !told.has(name)).length;
      if (waiting === 0) continue;
      const isServed = supervisor !== undefined && isSelected(supervisor.selection, busId);
      const [cause, fix = commandFor(site, 'attach', busId)] = isServed
        ? ((await obstacleIn(declarations, agent, observed, signal)) ?? [problem])
        : ['no supervisor runs for it', commandFor(site, 'up')];
      if (!cause) continue;
      const message = `${plural(waiting, 'message')} cannot be announced: ${cause}`;
      findings.push(warning('unannounced-mail', busId, message, fix));
    } catch (error) {
      throwIfAborted(signal);
      findings.push(fault('unreadable-inbox', busId, messageOf(error), shellCommand('ls', '-la', folder)));
    }
  }
  return findings;
}

async function obstacleIn(
  declarations: Declarations,
  agent: Agent,
  observed: ObservedAgent,
  signal: AbortSignal,
): Promise<[cause: string, fix: string] | undefined> {
  const { site, busId, launches } = observed;
  const readByHand = commandFor(site, 'message', 'ls', busId);
  const runtimeId = dingTerminalOf(agent)?.runtimeId;
  if (runtimeId === undefined) return ['it has no terminal', readByHand];
  const launch = launches.find(({ record, state }) => record.runtimeId === runtimeId && state === 'running');
  if (!launch) return [`${runtimeId} does not run`, commandFor(site, 'restart', runtimeId)];
  if (readPresence(statusPath(declarations, agent)) === 'dnd')
    return ['its presence is dnd', commandFor(site, 'status', busId, '--set', 'available')];
  const activity = (await activitiesOf(site, [observed], signal)).get(launch.record.tag);
  if (activity?.state === 'blocked')
    return [`it is ${describeActivity(activity)}`, commandFor(site, 'attach', runtimeId)];
  if (activity && activity.state !== 'unknown') return undefined;
  return [
    activity?.message ?? 'its program reports no state, so it is never known to be safe to type',
    readByHand,
  ];
}
