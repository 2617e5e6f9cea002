import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive, statOf, until } from '../support/processes.js';
import { sandbox, task } from '../support/sandbox.js';
import { kill, runningAgent, stubborn } from '../support/scenes.js';

test('the last output of a task that exits at once is never lost', async () => {
  const box = sandbox();
  const names = Array.from({ length: 70 }, (_, index) => `t${index}`);
  box.declare(
    'pine',
    ...names.map((name) => task('pty', name, "head -c 20000 /dev/zero | tr '\\0' x; printf END")),
  );
  await box.upOnce();
  await until(async () => (await box.json(['tasks'])).tasks.every((row) => row.runtime.state === 'exited'));
  expect(names.filter((name) => box.log(`dev3.pine.${name}`) !== `${'x'.repeat(20_000)}END`)).toEqual([]);
});

test('one keeper holds at most 64 terminals', async () => {
  const box = sandbox();
  box.declare(
    'pine',
    ...Array.from({ length: 65 }, (_, index) => task('pty', `t${index}`, 'exec sleep 600')),
  );
  await box.upOnce();
  const parents = (await box.ok(['tasks'])).tasks.map((row) => statOf(row.runtime.pid).parent);
  expect(
    box
      .keepers()
      .map((keeper) => parents.filter((parent) => parent === keeper).length)
      .sort(),
  ).toEqual([1, 64]);
});

test('terminal queries are answered while nobody is attached', async () => {
  const box = sandbox();
  box.write(
    box.seat('pine', 'ask.js'),
    String.raw`let answers = '';
      process.stdin.setRawMode(true).on('data', (data) => {
        answers += data;
        if (answers.endsWith('c')) require('fs').writeFileSync('answers', answers);
      });
      process.stdout.write('\x1b[5;9H\x1b[6n\x1b]11;?\x07\x1b[c');`,
  );
  box.declare('pine', 'argv "node" "ask.js"');
  await box.upOnce();
  expect(await until(() => box.read(box.seat('pine', 'answers')))).toBe(
    '\x1b[5;9R\x1b]11;rgb:0000/0000/0000\x1b\\\x1b[?1;2c',
  );
});

test('the log holds the exact bytes, and the terminal edits UTF-8', async () => {
  const { box } = await runningAgent(
    'pty',
    task('pty', 'main', "echo $$ >> main.pids; stty -a > modes; printf '\\377\\303\\251'"),
  );
  await box.untilRow('dev3.pine.main', 'exited');
  expect([...fs.readFileSync(box.path('catalog/logs/dev3.pine.main.log'))]).toEqual([0xff, 0xc3, 0xa9]);
  expect(box.read(box.seat('pine', 'modes'))).toMatch(/ iutf8/);
});

test('a task that survives the loss of its keeper is stopped and restarted', async () => {
  const { box, pid } = await runningAgent('pty', stubborn('pty', '100ms'));
  await box.supervise();
  await kill(box.keepers()[0]);
  await box.pid('pine', 'main', 2);
  expect(isAlive(pid)).toBe(false);
});

test('neither huge repeat counts nor unread answers keep a keeper from its work', async () => {
  const counts = "for final in S T L M I Z b; do printf 'x\\033[2147483647%s' $final; done";
  const queries = `stty raw -echo; yes "$(printf '\\033[6n')" | head -c 1000000`;
  const { box } = await runningAgent(
    'pty',
    task('pty', 'main', `echo $$ >> main.pids; ${counts}; ${queries}; echo done; exec sleep 600`),
  );
  await box.ok(['peek', 'pine', '--wait', 'done']);
  await box.ok(['send', 'pine', '--stdin'], { input: 'x'.repeat(1_000_000) });
});

test('a terminal launched after the private folder was deleted can still be reached', async () => {
  const { box } = await runningAgent('pty');
  await box.supervise();
  box.declare('elm', task('pty'));
  await box.pid('elm');
  fs.renameSync(box.path('catalog/.tenure'), box.path('deleted'));
  box.declare('oak', task('pty', 'main', 'echo ready; exec sleep 600'));
  await box.ok(['peek', 'oak', '--wait', 'ready']);
});

test("a status line that redraws a hyperlink leaves the keeper's memory level", async () => {
  const box = sandbox();
  const redraws = (word) =>
    `yes "$(printf '\\r\\033]8;;https://example.com/pull/1\\007${word}\\033]8;;\\007')" | head -n 100000 | tr -d '\\n'; echo ' drawn'`;
  box.declare(
    'pine',
    task('pty', 'main', `${redraws('first')}; read go; ${redraws('second')}; exec sleep 600`),
  );
  await box.upOnce();
  const keeperMib = () => /VmRSS:\s+(\d+)/.exec(box.read(`/proc/${box.keepers()[0]}/status`))[1] / 1024;
  await box.ok(['peek', 'pine', '--wait', 'first drawn']);
  const before = keeperMib();
  await box.ok(['send', 'pine', '--key', 'enter']);
  await box.ok(['peek', 'pine', '--wait', 'second drawn']);
  // If each link were kept, this would be near 300.
  expect(keeperMib() - before).toBeLessThan(60);
});
