import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isAlive, signal, until } from '../../support/processes.js';
import { resultOf, sandbox, spec, task } from '../../support/sandbox.js';
import { caught } from '../../support/steps.js';

const namesOf = (size) => Array.from({ length: size }, (_, index) => `a${index}`);

async function fleet(size, ...nodes) {
  const box = sandbox();
  for (const name of namesOf(size)) box.write(`set/${name}/agent.kdl`, spec(name, task('exec'), ...nodes));
  await box.ok(['apply', 'set', '--set', 'all']);
  await box.upOnce();
  return box;
}

/** Runs a command, and gives the steps of it that fit the pattern. */
async function stepsOf(box, words, at) {
  const command = box.start(['--json', ...words], { trap: { at, action: 'note' } });
  expect(resultOf(await command.done)).toMatchObject({ exit: 0 });
  return command.steps();
}

describe.each(['with', 'without'])('%s a supervisor', (manner) => {
  test('a restart of many reads no more of a bystander than a restart of a few', async () => {
    const box = await fleet(13);
    if (manner === 'with') await box.supervise();
    const bystander = `^(open|readFile|readdir) .*(a12\\b|/proc/${await box.pid('a12')}/)`;
    const restart = (size) => stepsOf(box, ['restart', ...namesOf(size), '--settle', '0s'], bystander);
    const few = await restart(2);
    expect(few.length).toBeGreaterThan(0);
    // The scan forgets what it knows when pids wrap around, which can add a read or two.
    expect((await restart(12)).length).toBeLessThanOrEqual(few.length + 6);
  });
});

test('many agents are stopped in one turn at the lock, and started by one keeper', async () => {
  const box = await fleet(30);
  const LOCKED = '^mkdir .*/\\.tenure/txn/\\w+$';
  expect(await stepsOf(box, ['stop', ...namesOf(30)], LOCKED)).toHaveLength(1);
  await box.untilNoKeeper();
  expect(await stepsOf(box, ['start', ...namesOf(30), '--settle', '0s'], '^spawn .*-keeper')).toHaveLength(1);
  for (const name of namesOf(30)) expect(isAlive(await box.pid(name, 'main', 2))).toBe(true);
});

test('a prune of many reads the specs no more often than a prune of one', async () => {
  const box = await fleet(30);
  box.declare('bystander', 'retired #true');
  const pids = await Promise.all(namesOf(30).map((name) => box.pid(name)));
  await box.ok(['down', '--catalog', box.catalog]);
  fs.mkdirSync(box.path('none'));
  const prune = ['apply', 'none', '--set', 'all', '--prune', '--allow-empty'];
  // To plan, to wait, and to prove.
  expect(await stepsOf(box, prune, '^open .*/bystander/agent.kdl')).toHaveLength(3);
  expect([pids.filter(isAlive), (await box.ok(['ls'])).agents.length]).toEqual([[], 1]);
});

test('a roll-out goes by a spec that was changed, or declared twice, after it began', async () => {
  const box = await fleet(3);
  const trap = { at: '^kill \\d+ SIGTERM', action: 'SIGSTOP' };
  const restart = box.start(['--json', 'restart', '--all', '--settle', '0s'], { trap });
  await caught(restart);
  box.write('catalog/twin.kdl', spec('a1', task('exec')));
  box.declare('a2', task('exec', 'main', 'echo $$ > changed; exec sleep 600'));
  signal(restart.pid, 'SIGCONT');
  expect(resultOf(await restart.done).agents).toMatchObject([
    { status: 'restarted' },
    { status: 'failed', code: 'invalid-spec' },
    { status: 'restarted' },
  ]);
  expect(isAlive(await box.pid('a1'))).toBe(true);
  await until(() => box.read(box.seat('a2', 'changed')));
});

test('an agent that an editor brings back and retires again, while others are removed, keeps its spec', async () => {
  const box = await fleet(2);
  await box.ok(['down', '--catalog', box.catalog]);
  fs.mkdirSync(box.path('none'));
  const trap = { at: '^rename .*/a0/agent.kdl .*/txn/', action: 'SIGSTOP' };
  const prune = box.start(['--json', 'apply', 'none', '--set', 'all', '--prune', '--allow-empty'], { trap });
  await caught(prune);
  const retired = box.read(box.seat('a1', 'agent.kdl'));
  box.declare('a1', task('exec'));
  await box.upOnce('--agent', 'a1');
  const pid = await box.pid('a1', 'main', 2);
  box.write(box.seat('a1', 'agent.kdl'), retired);
  signal(prune.pid, 'SIGCONT');
  expect(resultOf(await prune.done).agents).toMatchObject([
    { status: 'removed' },
    { status: 'retirement-pending' },
  ]);
  expect([box.read(box.seat('a1', 'agent.kdl')), isAlive(pid)]).toEqual([retired, true]);
});

test('restarts that run side by side with no supervisor share their keepers', async () => {
  const box = await fleet(30);
  await box.ok(['down', '--catalog', box.catalog]);
  await box.untilNoKeeper();
  const restart = ['restart', '--all', '--parallel', '30', '--settle', '0s'];
  expect(await stepsOf(box, restart, '^spawn .*-keeper')).toHaveLength(1);
});
