import { TenureError } from '../../../base/errors.js';
import { upWithDing } from '../../../supervisor/ding/up-with-ding.js';
import { Notifier, stopNotifying } from '../../../supervisor/notify/notifier.js';
import { DEFAULT_GRACE_MS } from '../../../supervisor/plugins/layout.js';
import type { Change } from '../../../supervisor/reconcile/report.js';
import { defineCommand } from '../command.js';
import { untilInterrupted } from '../format.js';
import { NOTIFY_FLAG, notifyCommand } from '../notify-flag.js';
import { printTable, say, sayAside } from '../output.js';

export default defineCommand({
  summary: "Start a host's agents and keep them running",
  flags: {
    once: { describe: 'Return when the launches have started and the stops are collected' },
    'dry-run': { describe: 'Print the plan and change nothing' },
    'materialize-only': { describe: 'Render the workspaces and launch nothing' },
    agent: { value: 'ID', describe: 'Only this agent' },
    task: { value: 'ID', describe: 'Only this task' },
    interval: { value: 'TIME', describe: 'How often to rescan everything (default: 30s)' },
    ...NOTIFY_FLAG,
    'take-over': { describe: 'Claim a host that was last run on another machine or path' },
    'plugin-grace': {
      value: 'TIME',
      describe: 'How long to keep a superseded plugin generation (default: 24h)',
    },
    'no-plugin-sweep': { describe: 'Leave superseded plugin generations to tenure gc' },
  },

  run(args) {
    const mode = args.oneOf('once', 'dry-run', 'materialize-only') ?? 'resident';
    args.oneOf('agent', 'task');
    args.oneOf('take-over', 'dry-run');
    args.oneOf('notify', 'once', 'dry-run', 'materialize-only');
    const notify = notifyCommand(args);
    const intervalMs = args.durationMs('interval');
    if (intervalMs === 0) throw new TenureError('usage', '--interval must be more than zero.');
    // With --json, stdout holds only the final document.
    const print = !args.json ? say : mode === 'resident' ? sayAside : () => undefined;
    const printChange = ({ type, agent, runtimeId, message, isFailure }: Change): void => {
      const time = mode === 'resident' ? `${new Date().toISOString().slice(0, 19)}Z ` : '';
      const subject = runtimeId ?? agent;
      const label = {
        text: type.padEnd(10),
        colour: isFailure ? 'red' : type === 'launched' ? 'green' : undefined,
      } as const;
      // st2 names these refusals on standard error, and scripts look for them there.
      const printer = isFailure && mode === 'materialize-only' ? sayAside : print;
      printer({ text: time, colour: 'dim' }, label, subject === null ? message : `${subject}: ${message}`);
    };
    const printFailure = (message: string, agent: string | null = null): void =>
      printChange({ type: 'failed', agent, runtimeId: null, message, isFailure: true });
    let notifier: Notifier | undefined;
    return upWithDing({
      ...args.site,
      mode,
      agent: args.text('agent'),
      task: args.text('task'),
      intervalMs,
      takeOver: args.has('take-over'),
      pluginGraceMs:
        args.oneOf('plugin-grace', 'no-plugin-sweep') === 'no-plugin-sweep'
          ? null
          : (args.durationMs('plugin-grace') ?? DEFAULT_GRACE_MS),
      signal: mode === 'resident' ? untilInterrupted() : new AbortController().signal,
      onStart: ({ catalog, host }) => print(`serving host ${host} of ${catalog}`),
      onChange: (change) => (printChange(change), notifier?.hear(change)),
      onDingFailure: (agent, message) => printFailure(message, agent),
      alongside(site, selection) {
        if (notify === undefined) stopNotifying(site);
        else notifier = new Notifier(site, selection, notify, printFailure);
        return () => notifier?.close();
      },
    });
  },

  print({ plan, changes }, args) {
    if (plan.length > 0)
      printTable(
        ['ACTION', 'TASK', 'DETAIL'],
        plan.map((step) => [step.action, step.runtimeId ?? step.agent, step.message]),
      );
    else if (!args.oneOf('once', 'dry-run', 'materialize-only')) say('stopped supervising; the tasks run on');
    else if (changes.length === 0) say('nothing to do');
  },
});
