import { expect, onTestFinished, test, vi } from 'vitest';
import { Prompter } from '../../../src/runtime/activity/prompter.js';
import { ActivityTracker } from '../../../src/runtime/activity/tracker.js';
import { sandbox } from '../../support/sandbox.js';
import { keeperScreen } from './support.js';

test('a slash command is not taken for finished while its output waits to be drawn', async () => {
  const site = { catalog: sandbox().catalog, host: 'dev3' };
  // What counts as quiet is a matter of 100 ms, which no real clock keeps on a busy machine.
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => vi.useRealTimers());
  const plan = { site, runtimeId: 'dev3.pine.main', claim: { agent: 'dev3.pine' } };
  const reporter = {
    presence: 'here',
    check: () => 'here',
    makeWayForNext: () => false,
    noteReport: () => undefined,
    bytesRead: () => undefined,
  };
  const adapter = { toPastes: (text) => [text], findInputBox: () => undefined };
  const tracker = new ActivityTracker(plan, adapter, () => ({ lines: [] }), reporter);
  const { screen } = keeperScreen({ columns: 80, rows: 24 });
  screen.listener.changed = () => tracker.noteOutput();
  let typed = '';
  const terminal = {
    catchUp: () => screen.whenCurrent(() => undefined),
    takesPastes: () => true,
    hasKeysWaiting: () => false,
    type: async (text) => (typed += text),
    holdKeys: () => () => undefined,
  };
  tracker.report('state=idle');
  let outcome;
  void new Prompter(terminal, tracker, undefined)
    .prompt({}, { text: '/build', wait: true, deadlineMs: null, signal: new AbortController().signal })
    .then((answer) => (outcome = answer.outcome));
  await vi.waitUntil(() => typed.endsWith('\r'), { timeout: 10_000 });

  for (let round = 0; round < 5; round += 1)
    for (const lines of [1, 200]) {
      screen.write(Buffer.from('line\r\n'.repeat(lines)));
      await vi.advanceTimersByTimeAsync(220);
    }
  expect(outcome).toBeUndefined();
  await vi.advanceTimersByTimeAsync(500);
  expect(outcome).toBe('done');
});
