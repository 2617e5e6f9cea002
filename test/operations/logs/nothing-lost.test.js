import fs from 'node:fs';
import { expect, test } from 'vitest';
import { commandOf, isAlive, processesIn, signal, statOf, until } from '../../support/processes.js';
import { KINDS, sandbox, task } from '../../support/sandbox.js';
import { kill, runningAgent } from '../../support/scenes.js';

const ID = 'dev3.pine.main';
const numbers = (from, to) =>
  Array.from({ length: to - from + 1 }, (_, index) => `${from + index}\n`).join('');

/** pine's task runs each command that `order` gives it, and then touches the file `done`. */
async function obedient(kind, ...nodes) {
  const loop =
    'echo $$ >> main.pids; while :; do if [ -e order ]; then mv order doing; . ./doing; touch done; fi; sleep 0.02; done';
  const { box, pid } = await runningAgent(kind, task(kind, 'main', loop, ...nodes));
  const isDone = () => box.read(box.seat('pine', 'done')) !== undefined;
  const begin = (command) => (
    fs.rmSync(box.seat('pine', 'done'), { force: true }),
    box.write(box.seat('pine', 'order'), command)
  );
  const both = () => ((box.read(`catalog/logs/${ID}.log.1`) ?? '') + box.log(ID)).replaceAll('\r', '');
  const logged = (ending) => until(() => both().endsWith(ending) && both(), `the log to end in ${ending}`);
  return Object.assign(box, {
    taskPid: pid,
    begin,
    isDone,
    logged,
    order: (command) => (begin(command), until(isDone)),
  });
}

test('writing to /dev/stderr or /dev/stdout appends', async () => {
  const box = await obedient('exec');
  await box.order('echo one; echo two > /dev/stderr; echo three | tee /dev/stdout; echo four >&2');
  expect(await box.logged('four\n')).toBe('one\ntwo\nthree\nthree\nfour\n');
});

test.each(KINDS)('no line of a steady %s writer is lost in any rotation', async (kind) => {
  const box = await obedient(kind, 'log-limit "4KiB"');
  const previous = box.path(`catalog/logs/${ID}.log.1`);
  let kept = '';
  for (let from = 10_000; from < 26_000; from += 500) {
    // Less than one log's worth, so that at most one rotation comes before the file is set aside.
    await box.order(`for n in $(seq ${from} ${from + 499}); do echo $n; done`);
    await box.logged(`${from + 499}\n`);
    const aside = `${previous}.aside`;
    if (box.read(previous) !== undefined) kept += (fs.renameSync(previous, aside), box.read(aside));
  }
  expect((kept + (box.read(previous) ?? '') + box.log(ID)).replaceAll('\r', '')).toBe(
    numbers(10_000, 25_999),
  );
});

test.each(KINDS)(
  'a %s log that is deleted, moved or emptied comes back, and keeps its limit',
  async (kind) => {
    const box = await obedient(kind, 'log-limit "4KiB"');
    for (const damage of [
      `rm logs/${ID}.log`,
      'rm -r logs',
      `mv logs/${ID}.log logs/old`,
      `: > logs/${ID}.log`,
    ]) {
      await box.order('echo before; echo more');
      await box.logged('more\n');
      await box.sh(damage, { cwd: box.catalog });
      await box.order('echo after');
      expect(await box.logged('after\n'), damage).toBe('after\n');
      expect((await box.ok(['logs', 'pine', '--since', '1h'])).text.trim(), damage).toBe('after');
    }
    await box.sh('rm -r logs', { cwd: box.catalog });
    await box.order('seq 20000');
    expect((await box.logged('20000\n')).length).toBeLessThanOrEqual(2 * 4096);
  },
);

test('without a keeper an exec task waits on a full pipe, and each next keeper loses none of it', async () => {
  const box = await obedient('exec');
  await kill(box.keepers()[0]);
  await box.order('seq 1 10');
  box.begin('seq 11 50000');
  expect(await box.json(['doctor'])).toMatchObject({
    exit: 1,
    findings: expect.arrayContaining([expect.objectContaining({ code: 'output-unread' })]),
  });
  expect([box.isDone(), box.log(ID), isAlive(box.taskPid)]).toEqual([false, '', true]);

  await Promise.all([box.upOnce(), box.upOnce(), box.upOnce()]);
  await box.logged('50000\n');
  await until(() => box.isDone() && box.keepers().length === 1);
  await box.supervise();
  for (const from of [50_001, 100_001]) {
    await kill(box.keepers()[0]);
    await box.order(`seq ${from} ${from + 49_999}`);
    await box.logged(`${from + 49_999}\n`);
  }
  expect(box.log(ID) === numbers(1, 150_000)).toBe(true);
  expect(box.pids('pine')).toEqual([box.taskPid]);
});

test('a retire after the death of the keeper gets the last words, and leaves no keeper and no pipe', async () => {
  const box = await obedient('exec', 'stop-grace "1h"');
  await box.order("trap 'seq 30000; exit' TERM");
  await kill(box.keepers()[0]);
  await box.ok(['agent', 'retire', 'pine', '--wait']);
  expect(await box.logged('30000\n')).toContain(numbers(1, 30_000));
  await box.untilNoKeeper();
  await box.upOnce();
  expect(fs.readdirSync(box.hostPath('pipes'))).toEqual([]);
});

test('what a child writes after its task has exited is logged', async () => {
  const box = sandbox();
  box.declare('pine', task('exec', 'main', '(until [ -e go ]; do sleep 0.02; done; echo late) & echo early'));
  await box.upOnce();
  await until(() => box.read(box.record(ID)).includes('"exited"'));
  box.write(box.seat('pine', 'go'), '');
  await until(() => box.log(ID) === 'early\nlate\n');
});

test("a Node process in an exec task loses none of its output at an exit, and none of the others'", async () => {
  const box = await obedient('exec');
  const script = `console.log('node'); setInterval(() => { if (!fs.existsSync('go')) return;
    for (let n = 1; n <= 100000; n++) console.log(String(n)); process.exit() }, 20)`;
  await box.order(`node -e "${script}" &`);
  await box.logged('node\n');
  // With the keeper paused the pipe is sure to fill.
  const [keeper] = box.keepers();
  signal(keeper, 'SIGSTOP');
  box.begin('seq 100000; touch go; wait; echo end');
  await until(
    () =>
      box.isDone() ||
      processesIn(box.root).some((pid) => commandOf(pid) === 'seq 100000' && statOf(pid)?.state === 'S') ||
      box.read(box.seat('pine', 'go')) === '',
  );
  signal(keeper, 'SIGCONT');
  expect((await box.logged('end\n')) === `node\n${numbers(1, 100_000).repeat(2)}end\n`).toBe(true);
});

test.each(KINDS)(
  "a keeper that gets SIGTERM, as at a shutdown, first writes a %s task's last output and exit",
  async (kind) => {
    const box = await obedient(kind);
    await box.supervise();
    const [keeper] = box.keepers();
    signal(keeper, 'SIGSTOP');
    box.declare('pine', task(kind), 'lifecycle "adopt-only"');
    box.begin('echo last words; exit 3');
    await until(() => !isAlive(box.taskPid));
    signal(keeper, 'SIGTERM');
    await kill(keeper, 'SIGCONT');
    expect((await box.run(['logs', 'pine', '-t'])).stdout).toMatch(/last words\s+\S+ -- exited with 3 --/);
  },
);
