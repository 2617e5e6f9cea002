import { sayAside } from './output.js';

const NOTICEABLE_MS = 300;
const PROGRESS_EVERY_MS = 2000;

/** Shows people what a wait is waiting for, once it has lasted long enough to notice. */
export function waitReporter(): (blockers: string) => void {
  let timer: NodeJS.Timeout | undefined;
  return (blockers) => {
    clearTimeout(timer);
    if (blockers === '') return;
    timer = setTimeout(
      () => sayAside({ text: `waiting for ${blockers}`, colour: 'dim' }),
      NOTICEABLE_MS,
    ).unref();
  };
}

/** Progress goes to stderr, and only once a run has lasted long enough to need it. */
export function gcReporter(): (activity: string) => void {
  let activity = 'reading the catalog';
  let shownAtMs = performance.now();
  const report = (news = activity): void => {
    activity = news;
    if (performance.now() - shownAtMs < PROGRESS_EVERY_MS) return;
    shownAtMs = performance.now();
    sayAside({ text: `gc: ${activity}`, colour: 'dim' });
  };
  // The timer is for one long step; many short ones never let it fire.
  setInterval(report, PROGRESS_EVERY_MS / 4).unref();
  return report;
}
