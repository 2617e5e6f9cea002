import type { AuditOptions } from '../reclaim/audit.js';
import { KINDS } from '../reclaim/kinds.js';
import type { Including } from './arguments.js';
import type { Flags } from './flags.js';
import { sayAside } from './output.js';

const PROGRESS_EVERY_MS = 2000;

export const SCOPE_FLAGS = {
  kind: { value: 'KIND...', describe: 'Only these kinds', greedy: true, choices: KINDS },
  grace: { value: 'TIME', describe: 'How long it must have been superseded or retired (default: 24h)' },
} as const satisfies Flags;

/** Progress goes to stderr, and only once a run has lasted long enough to need it. */
export async function withScope<T>(
  args: Including<typeof SCOPE_FLAGS>,
  run: (options: AuditOptions) => Promise<T>,
): Promise<T> {
  const kinds = args.has('kind') ? KINDS.filter((kind) => args.list('kind').includes(kind)) : undefined;
  const graceMs = args.durationMs('grace');
  let activity = 'reading the catalog';
  let shownAtMs = performance.now();
  const onProgress = (news = activity): void => {
    activity = news;
    if (performance.now() - shownAtMs < PROGRESS_EVERY_MS) return;
    shownAtMs = performance.now();
    sayAside({ text: `gc: ${activity}`, colour: 'dim' });
  };
  // The timer is for one long step; many short ones never let it fire.
  const timer = setInterval(onProgress, PROGRESS_EVERY_MS / 4);
  try {
    return await run({ ...args.site, kinds, graceMs, onProgress });
  } finally {
    clearInterval(timer);
  }
}
