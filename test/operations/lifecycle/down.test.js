import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive, until } from '../../support/processes.js';
import { KINDS, sandbox, task } from '../../support/sandbox.js';
import { failure, runningAgent, startStray, stubborn } from '../../support/scenes.js';

const down = (box, ...flags) => box.json(['down', '--catalog', box.catalog, ...flags]);

test('down stops tasks, orphans and strays, and needs --catalog spelled out', async () => {
  const box = sandbox();
  const names = ['pine', 'oak', 'elm'];
  names.forEach((name, index) => box.declare(name, task(KINDS[index % 2])));
  await box.upOnce();
  const pids = [
    ...(await Promise.all(names.map((name) => box.pid(name)))),
    await startStray(box, 'dev3.elm'),
  ];
  fs.rmSync(box.seat('oak'), { recursive: true });

  expect(await box.json(['down'])).toMatchObject(failure('usage', 2));
  expect(await down(box, '--agent', 'pine')).toMatchObject({ status: 'stopped', exit: 0 });
  expect(pids.map(isAlive)).toEqual([false, true, true, true]);
  expect(await down(box)).toMatchObject({ status: 'stopped', exit: 0 });
  expect(pids.filter(isAlive)).toEqual([]);
  expect(fs.readdirSync(box.hostPath('tasks'))).toEqual([]);
  expect(await down(box)).toMatchObject({ exit: 0, tasks: [] });
});

test('under a supervisor it refuses for tasks that would be launched again', async () => {
  const { box, pid } = await runningAgent('exec');
  await box.supervise();
  expect(await down(box)).toMatchObject(failure('supervisor-running'));
  expect(isAlive(pid)).toBe(true);
  fs.rmSync(box.seat('pine', 'agent.kdl'));
  expect(await down(box)).toMatchObject({ status: 'stopped' });
  expect(isAlive(pid)).toBe(false);
});

test('a timeout is an error that names what is left', async () => {
  const { box, pid } = await runningAgent('exec', stubborn('exec', '1h'));
  expect(await down(box, '--timeout', '50ms')).toMatchObject({
    ...failure('timeout'),
    tasks: [{ pids: [pid] }],
  });
});

test('a task cannot take its own catalog down', async () => {
  const script = 'tenure down --catalog "$CATALOG" --json > down.json; echo $$ >> main.pids; exec sleep 600';
  const { box } = await runningAgent('exec', task('exec', 'main', script));
  expect(JSON.parse(box.read(box.seat('pine', 'down.json'))).code).toBe('self-target');
});

test.each(KINDS)('what a %s task runs through detach survives its retirement', async (kind) => {
  const daemon = (name) => `sh -c 'echo $$ >> ${name}.pids; exec sleep 600'`;
  const script = `tenure detach --background -- ${daemon('one')}; ${daemon('main')} & tenure detach -- ${daemon('two')}`;
  const { box, pid } = await runningAgent(kind, task(kind, 'main', script));
  const daemons = [await box.pid('pine', 'one'), await box.pid('pine', 'two')];
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  expect([pid, ...daemons].map(isAlive)).toEqual([false, true, true]);
});

test("detach passes on its command's words, output and exit code", async () => {
  const box = sandbox();
  expect(
    await box.run(['detach', '--', 'sh', '-c', 'echo "$@"; exit 9', '-', '--json', '--help', '1e3']),
  ).toMatchObject({ code: 9, stdout: '--json --help 1e3\n' });
  expect(await box.json(['detach', '--', 'no-such-program'])).toMatchObject(failure('not-found'));
  const { pid } = await box.ok(['detach', '--background', '--', 'sleep', '600']);
  await until(() => isAlive(pid));
});
