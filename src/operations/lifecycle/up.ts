import { TenureError } from '../../base/errors.js';
import type { Site } from '../../catalog/paths.js';
import { trimSupervisorLog } from '../../supervisor/background.js';
import { Notifier, stopNotifying } from '../../supervisor/notify/notifier.js';
import { DEFAULT_GRACE_MS } from '../../supervisor/plugins/layout.js';
import type { Change } from '../../supervisor/reconcile/report.js';
import { supervise, type UpOptions, type UpResult } from '../../supervisor/up.js';
import { NOTIFY } from '../service/fields.js';
import { duration, listener, text, toggle, type Values } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';

const INPUT = {
  once: toggle('Make the launches and stops that are due, and return'),
  dryRun: toggle('Print the plan and change nothing'),
  materializeOnly: toggle('Render the workspaces and launch nothing'),
  agent: text('ID', 'Only this agent'),
  task: text('ID', 'Only this task'),
  intervalMs: duration('How often to rescan everything (default: 30s)'),
  notify: NOTIFY,
  takeOver: toggle('Claim a host that was last run on another machine or path'),
  pluginGraceMs: duration('How long to keep an old version of a plugin (default: 24h)'),
  noPluginSweep: toggle('Leave old versions of plugins to tenure gc'),
};

export function modeOf({ once, dryRun, materializeOnly }: Values<typeof INPUT>): UpOptions['mode'] {
  if (once) return 'once';
  if (dryRun) return 'dry-run';
  return materializeOnly ? 'materialize-only' : 'resident';
}

export default defineOperation({
  summary: "Run the supervisor, which starts this machine's agents and keeps them running",
  effect: 'writes',
  onCluster: 'local-only',
  input: INPUT,
  exclusive: [
    ['notify', 'once', 'dryRun', 'materializeOnly'],
    ['agent', 'task'],
    ['takeOver', 'dryRun'],
    ['pluginGraceMs', 'noPluginSweep'],
  ],
  events: {
    onStart: listener<[site: Site]>('Told which host of which catalog is served'),
    onChange: listener<[change: Change]>('Told of each launch, stop, hold and failure'),
  },

  /** A resident supervisor runs until the signal aborts. Its tasks run on. */
  run(input, { site, signal, events }): Promise<UpResult> {
    const { agent, task, intervalMs, notify } = input;
    if (intervalMs === 0) throw new TenureError('usage', '--interval must be more than zero.');
    const tell = (change: Change): void => {
      if (modeOf(input) === 'resident') trimSupervisorLog(site);
      events.onChange?.(change);
    };
    const tellOfFailure = (message: string, agent: string | null = null): void =>
      tell({ type: 'failed', agent, runtimeId: null, message, isFailure: true });
    let notifier: Notifier | undefined;
    return supervise({
      ...site,
      mode: modeOf(input),
      agent,
      task,
      intervalMs,
      takeOver: input.takeOver === true,
      pluginGraceMs: input.noPluginSweep ? null : (input.pluginGraceMs ?? DEFAULT_GRACE_MS),
      signal,
      onStart: (opened) => void events.onStart?.(opened),
      onChange(change) {
        tell(change);
        notifier?.hear(change);
      },
      onDingFailure: (busId, message) => tellOfFailure(message, busId),
      alongside(opened, selection) {
        if (notify === undefined) stopNotifying(opened);
        else notifier = new Notifier(opened, selection, notify, tellOfFailure);
        return () => notifier?.close();
      },
    });
  },
});
