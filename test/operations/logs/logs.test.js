import fs from 'node:fs';
import { expect, test } from 'vitest';
import { Follower } from '../../../src/base/follow.js';
import { until } from '../../support/processes.js';
import { KINDS, sandbox, task } from '../../support/sandbox.js';
import { failure, kill, runningAgent } from '../../support/scenes.js';
import { openTerminal } from '../../support/terminal.js';

const numbers = (from, to) =>
  Array.from({ length: to - from + 1 }, (_, index) => `${from + index}\n`).join('');

test.each(KINDS)(
  'logs -f follows a %s task across rotations and restarts, and logs work after unpublish',
  async (kind) => {
    const box = sandbox();
    await box.sh(`mkdir -p ${box.seat('pine')}; mkfifo ${box.seat('pine', 'orders')}`);
    box.declare(
      'pine',
      task(
        kind,
        'main',
        'echo $$ >> main.pids; while read -r range < orders; do printf "%s\\n" $(seq $range); done',
        'log-limit "4KiB"',
      ),
    );
    // It may load only after the first range is written, which is longer than the default tail.
    const follower = box.start(['logs', 'pine', '-f', '-n', '250']);
    await box.supervise();
    const seen = () => follower.stdout.replaceAll('\r', '');
    for (let from = 1000; from < 4000; from += 250) {
      if (from === 2500) await kill(await box.pid('pine')).then(() => box.pid('pine', 'main', 2));
      await box.sh(`echo ${from} ${from + 249} > ${box.seat('pine', 'orders')}`);
      await until(
        () =>
          seen().endsWith(`${from + 249}\n`) &&
          box.log('dev3.pine.main').length <= (kind === 'pty' ? 4096 : 3583),
      );
    }
    expect(seen()).toBe(numbers(1000, 3999));
    expect((await follower.stop('SIGINT')).code).toBe(0);

    await box.ok(['agent', 'retire', 'pine', '--unpublish']);
    for (const name of ['pine', 'dev3.pine', 'pine.main', 'dev3.pine.main'])
      expect((await box.ok(['logs', name, '-n', '400'])).text.replaceAll('\r', '')).toBe(numbers(3600, 3999));
    expect(await box.json(['logs', 'oak'])).toMatchObject(failure('not-found'));
    expect(await box.json(['logs', '../agents/x'])).toMatchObject(failure('usage', 2));
  },
);

test('a follower keeps its place through each kind of rotation', () => {
  const box = sandbox();
  const path = box.write('log', 'a\nb\nc');
  const follower = new Follower(path);
  const read = () => follower.readNew().toString();
  expect([0, 1, 2, 9].map((count) => follower.readLast(count).toString())).toEqual([
    '',
    'c',
    'b\nc',
    'a\nb\nc',
  ]);

  fs.appendFileSync(path, 'd');
  fs.renameSync(path, `${path}.1`);
  expect(read()).toBe('d');
  fs.writeFileSync(path, 'ef');
  expect(read()).toBe('ef');
  fs.appendFileSync(path, 'g');
  fs.copyFileSync(path, `${path}.1`);
  fs.writeFileSync(path, 'longer than before');
  expect([read(), read()]).toEqual(['glonger than before', '']);
  fs.writeFileSync(path, 'emptied');
  expect(read()).toBe('emptied');
});

test('on a terminal a log keeps its colours but cannot drive it; a pipe gets the exact bytes', async () => {
  const box = sandbox();
  const text = '\x1b[31mred\x1b[0m\x1b]0;title\x07\x1b[2J\x1b[?1049h\x1b[6n end\n';
  box.write('catalog/logs/dev3.pine.log', text);
  expect((await box.run(['logs', 'dev3.pine'])).stdout).toBe(text);
  const terminal = openTerminal(box, 'tenure logs dev3.pine; exec sleep 600');
  await terminal.shows('red end');
  expect(terminal.raw).toContain('\x1b[31mred\x1b[0m end');
});

test('events tell the whole story of one agent, also while following', async () => {
  const box = sandbox();
  box.declare('oak', task('exec'), 'workspace "missing"');
  await box.ok(['agent', 'publish', '--spec', '-', '--expect-absent'], {
    input: 'agent "pine" { host "dev3"; argv "sleep" "600" }',
  });
  const follower = box.start(['events', '--agent', 'pine', '-f', '--json']);
  await until(() => follower.stdout);
  await box.json(['up', '--once']);
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);

  await until(() => follower.stdout.trim().split('\n').length === 6);
  const streamed = (await follower.stop()).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).type);
  expect(streamed.slice(0, 3)).toEqual(['publish', 'launch', 'retire']);
  expect(streamed.slice(3).sort()).toEqual(['exit', 'signal', 'unpublish']);
  expect((await box.ok(['events', '--agent', 'dev3.pine'])).events).toHaveLength(6);
  expect((await box.ok(['events', '--agent', 'oak'])).events).toMatchObject([
    { type: 'hold', details: { code: 'bad-path' } },
  ]);
  expect((await box.ok(['events', '-n', '2'])).events).toHaveLength(2);
  expect(await box.json(['events', '--agent', 'elm'])).toMatchObject(failure('not-found'));
});

test('the journal is bounded, and a torn line spoils no other', async () => {
  const { box } = await runningAgent('exec');
  const journal = box.hostPath('journal.jsonl');
  await until(() => box.read(journal));
  fs.appendFileSync(journal, `{"torn":"${'x'.repeat(600_000)}`);
  for (const verb of ['suspend', 'resume']) await box.ok(['agent', verb, 'pine']);
  expect(fs.statSync(journal).size).toBeLessThan(1000);
  expect((await box.ok(['events'])).events.map(({ type }) => type)).toEqual(['launch', 'suspend', 'resume']);
});
