import { expect, test } from 'vitest';
import { pauseMs } from '../../src/supervisor/reconcile/restart-policy.js';
import { until } from '../support/processes.js';
import { KINDS, sandbox, task } from '../support/sandbox.js';
import { kill } from '../support/scenes.js';

const MAIN = 'dev3.pine.main';
const ON_FAILURE = 'restart { on "failure" }';
const isFinished = ({ hold }) => hold?.code === 'finished';

test.each(KINDS)(
  'on "failure" restarts a %s task that fails, and leaves down one that ends well',
  async (kind) => {
    const box = sandbox();
    const script =
      'echo $$ >> main.pids; case $(wc -l < main.pids) in 1) exit 3;; 2) kill -KILL $$;; esac; sleep 600 &';
    box.declare('pine', ON_FAILURE, task(kind, 'main', script));
    const supervisor = await box.supervise();
    await box.untilRow(MAIN, isFinished);
    await supervisor.stop();
    await box.upOnce();
    expect(box.pids('pine')).toHaveLength(3);
    expect((await box.json(['doctor'])).findings.filter(({ agent }) => agent !== null)).toEqual([]);
    await box.ok(['restart', 'pine']);
    await box.pid('pine', 'main', 4);
  },
);

test('a task that exits with 0 because it was stopped has not finished', async () => {
  const box = sandbox();
  box.declare(
    'pine',
    ON_FAILURE,
    task('exec', 'main', "trap 'exit 0' TERM; echo $$ >> main.pids; sleep 600 & wait"),
  );
  await box.supervise();
  await box.pid('pine');
  await box.ok(['restart', 'pine']);
  await box.pid('pine', 'main', 2);
});

/** The pause that the policy gives after the task's last exit. */
async function nextPauseMs(box) {
  const { hold, lastExit } = await box.untilRow(MAIN, ({ hold }) => hold?.code === 'restart-delay');
  return Date.parse(/restarts at (\S+)/.exec(hold.message)[1]) - Date.parse(lastExit.at);
}

test('backoff grows up to max-delay, across supervisors, and starts anew after a long run', async () => {
  const box = sandbox();
  const declare = (policy) =>
    box.declare('pine', `restart { attempts 99; jitter 0; ${policy} }`, task('exec'));
  const pauses = [];
  for (let launch = 1; launch <= 4; launch += 1) {
    // A tiny delay lets the next launch through at once, and keeps the count.
    declare('interval "1h"; delay "1ms"; backoff');
    await box.upOnce();
    await kill(await box.pid('pine', 'main', launch));
    declare('interval "1h"; delay "1h"; backoff 3; max-delay "10h"');
    pauses.push((await nextPauseMs(box)) / 3_600_000);
  }
  expect(pauses).toEqual([1, 3, 9, 10]);
  declare('interval "1ms"; delay "1h"; backoff 3; max-delay "10h"');
  expect(await nextPauseMs(box)).toBe(3_600_000);
});

test('the supervisor waits out each pause', async () => {
  const box = sandbox();
  box.declare(
    'pine',
    'restart { delay "100ms"; backoff 2; jitter 0; mode "fail" }',
    task('exec', 'main', 'exit 1'),
  );
  await box.supervise();
  await until(() => box.read(box.hostPath('journal.jsonl'))?.includes('"park"'));
  const { events } = await box.ok(['events']);
  // A pause runs from the exit in the record. The journal has the launch before that, but the exit any time later.
  const launches = events.filter(({ type }) => type === 'launch').map(({ at }) => Date.parse(at));
  [100, 200, 400].forEach((fullMs, index) =>
    expect(launches[index + 1] - launches[index]).toBeGreaterThanOrEqual(fullMs),
  );
});

test('jitter differs between launches, but not between those who ask', async () => {
  const box = sandbox();
  box.declare('pine', 'restart { delay "1d"; backoff }', task('exec', 'main', 'exit 1'));
  await box.upOnce();
  const first = await nextPauseMs(box);
  expect(await nextPauseMs(box)).toBe(first);
  await box.ok(['restart', 'pine']);
  expect(await nextPauseMs(box)).not.toBe(first);
  const policy = { delayMs: 1000, backoff: 2, maxDelayMs: 5000, jitter: 0.2 };
  expect(['7000000', '7999999'].map((tag) => pauseMs(policy, 5000, tag))).toEqual([5000, 4000]);
});

test.each([
  ['exit 0', 'restarted', 'restarted'],
  ['exit 3', 'failed', 'skipped'],
])('under on "failure", restart --all takes `%s` as %s', async (command, ...statuses) => {
  const box = sandbox();
  box.declare('ash', 'restart { on "failure" }', task('exec'));
  box.declare('pine', task('exec'));
  await box.upOnce();
  box.declare('ash', 'restart { on "failure" }', task('exec', 'main', command));
  // A failure ends the wait, however slow it is in coming.
  const settle = statuses[0] === 'failed' ? '1h' : '1s';
  const { agents } = await box.json(['restart', '--all', '--settle', settle]);
  expect(agents.map(({ status }) => status)).toEqual(statuses);
});
