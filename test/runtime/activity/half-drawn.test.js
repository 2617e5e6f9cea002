import { expect, onTestFinished, test, vi } from 'vitest';
import { ADAPTERS } from '../../../src/adapters/adapters.js';
import { readiness } from '../../../src/runtime/activity/readiness.js';
import { ActivityTracker } from '../../../src/runtime/activity/tracker.js';
import { sandbox } from '../../support/sandbox.js';

function watching() {
  const site = { catalog: sandbox().catalog, host: 'dev3' };
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => vi.useRealTimers());
  const screen = { lines: ['› '], cursor: { row: 0, column: 2, isVisible: true }, isDim: () => false };
  const reporter = { presence: 'here', check: () => 'here', makeWayForNext: () => false, noteReport() {} };
  const plan = { site, runtimeId: 'dev3.pine', claim: { agent: 'dev3.pine' } };
  const tracker = new ActivityTracker(plan, ADAPTERS.codex, () => screen, reporter);
  const after = (ms) => {
    tracker.noteOutput();
    vi.advanceTimersByTime(ms);
    return [tracker.activity.state, readiness(tracker)];
  };
  onTestFinished(() => tracker.close());
  return { tracker, screen, after };
}

test('a program that shows its box and never reports needs a person', () => {
  const { tracker, after } = watching();
  tracker.knowsProtocol = true;
  expect(after(20_000)).toEqual(['unknown', 'busy']);
  expect([after(11_000), tracker.activity.message]).toEqual([
    ['blocked', 'blocked'],
    expect.stringContaining('restart'),
  ]);
  tracker.report('state=idle');
  expect(after(1000)).toEqual(['idle', 'ready']);
});

test.each([
  ['blank', '', 'idle', 'busy'],
  ['a dialog', 'Enter to confirm', 'blocked', 'blocked'],
])(
  'a screen that is %s for a second leaves the state right, and takes no prompt',
  (_, line, state, ready) => {
    const { tracker, screen, after } = watching();
    tracker.report('state=idle');
    expect(after(1000)).toEqual(['idle', 'ready']);
    screen.lines = [line];
    expect(after(1000)).toEqual([state, ready]);
    expect(after(5000)).toEqual(['blocked', 'blocked']);
  },
);

test('words in the conversation do not pass for the dialog that Codex has reported and is yet to draw', () => {
  const { tracker, screen, after } = watching();
  tracker.report('state=idle');
  screen.lines = ['• Press enter to continue', '› '];
  screen.cursor.row = 1;
  tracker.report('state=blocked:kind=permission');
  after(1500);
  expect(tracker.activity.dialog).toBeUndefined();
  after(5000);
  expect(tracker.activity).toMatchObject({ state: 'blocked', dialog: { options: [] } });
});

test('nor do they when the box was hidden for a moment, as the cursor is during a redraw', () => {
  const { tracker, screen, after } = watching();
  tracker.report('state=idle');
  screen.lines = ['  › 1. No (esc)', '› '];
  screen.cursor = { row: 1, column: 2, isVisible: false };
  tracker.report('state=blocked:kind=permission');
  after(200);
  screen.cursor.isVisible = true;
  after(1500);
  expect(tracker.activity.dialog).toBeUndefined();
});
