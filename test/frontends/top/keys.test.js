import fs from 'node:fs';
import { expect, test } from 'vitest';
import { commandOf, isAlive, processesIn, signal, until } from '../../support/processes.js';
import { REPOSITORY, sandbox, task } from '../../support/sandbox.js';
import { failure, runningAgent, stubborn } from '../../support/scenes.js';
import { KEYS, openTop, paste } from './support.js';

const pidOf = (box, words) =>
  processesIn(box.root).find((pid) => commandOf(pid).includes(`tenure.cjs ${words}`));
const typist = task('pty', 'main', 'echo $$ >> main.pids; echo ready; exec cat > typed');

async function attach(top) {
  top.type('\r');
  await top.hides('q quit');
  await top.shows(/^ready/);
}

test('Enter attaches, every key then goes to the task, and detaching returns', async () => {
  const { box } = await runningAgent('pty', typist);
  const top = await openTop(box);
  for (const round of [1, 2]) {
    await attach(top);
    top.type(`xy q ${round}\r`);
    await until(() => box.read(box.seat('pine', 'typed')).endsWith(`xy q ${round}\n`));
    top.type(KEYS.detach);
    await top.shows(new RegExp(`> pine +running[^]*xy q ${round}[^]*q quit`));
  }
  await attach(top);
  top.type('\x04');
  await top.shows(/> pine +down[^]*dev3.pine.main ended/);
  top.type('\r');
  await top.shows('pine has no live terminal');
  top.type('q');
  await top.shows(/exit 0\nrestored/);
});

test.each([
  ['q', (top) => top.type('q')],
  ['Ctrl-C', (top) => top.type('\x03')],
  ['SIGTERM', (_, box) => signal(pidOf(box, 'top'), 'SIGTERM')],
])('%s leaves the terminal as it was', async (_, end) => {
  const { box, pid } = await runningAgent('pty');
  const top = await openTop(box);
  end(top, box);
  await top.shows(/^earlier\nexit 0\nrestored/);
  expect(top.screen.modes).toMatchObject({ bracketedPasteMode: false, wraparoundMode: true });
  expect(top.raw.lastIndexOf('\x1b[?25h')).toBeGreaterThan(top.raw.lastIndexOf('\x1b[?25l'));
  expect(isAlive(pid)).toBe(true);
});

test('it ends with its terminal, and takes its attach along', async () => {
  const { box, pid } = await runningAgent('pty', typist);
  const top = await openTop(box);
  await attach(top);
  const pids = [pidOf(box, 'top'), pidOf(box, 'attach')];
  expect(pids.filter(isAlive)).toHaveLength(2);
  signal(top.pid, 'SIGKILL');
  await until(() => !pids.some(isAlive));
  expect(isAlive(pid)).toBe(true);
});

test('restart, suspend and retire each ask first, and only y agrees', async () => {
  const box = sandbox();
  const digest = box.declare('pine', task('pty'));
  await box.supervise();
  const first = await box.pid('pine');
  const top = await openTop(box);
  for (const [key, question, answer] of [
    ['r', 'Restart', 'n'],
    ['s', 'Suspend', '\r'],
    ['x', 'Retire', paste('y')],
  ]) {
    top.type(key);
    await top.shows(`${question} pine? [y/N]`);
    top.type(answer);
    await top.shows('q quit');
  }
  top.type(`${paste('xy ry q')}?`);
  await top.shows('retire and stop');
  expect([pidOf(box, 'agent'), pidOf(box, 'restart'), box.digest('pine'), isAlive(first)]).toEqual([
    undefined,
    undefined,
    digest,
    true,
  ]);

  top.type(' ry');
  await top.shows('restarted pine');
  const second = await box.pid('pine', 'main', 2);
  top.type('sy');
  await top.shows(/pine +suspended[^]*s resume/);
  expect([first, second].filter(isAlive)).toEqual([]);
  top.type('s');
  const third = await box.pid('pine', 'main', 3);
  top.type('xy');
  await top.shows(/pine +retired[^]*retired pine/);
  expect(isAlive(third)).toBe(false);
  expect(box.read(box.seat('pine', 'agent.kdl'))).toContain('retired');
});

test('a confirmation is for the agent that it names, even once that has left the list', async () => {
  const box = sandbox();
  box.declare('oak', task('exec'));
  const digest = box.declare('pine', task('exec'));
  const top = await openTop(box);
  top.type('x');
  await top.shows('Retire oak?');
  fs.rmSync(box.seat('oak'), { recursive: true });
  await top.lists('pine');
  top.type('y');
  await top.shows('retiring oak failed: ');
  expect(box.digest('pine')).toBe(digest);
});

test('an action goes on after quitting', async () => {
  const { box, pid } = await runningAgent('exec', stubborn('exec', '1h'));
  const top = await openTop(box);
  top.type('ry');
  await top.shows(/pine +stopping/);
  top.type('q');
  await top.shows(/still restarting pine, in the background\nexit 0/);
  signal(pid, 'SIGKILL');
  expect(isAlive(await box.pid('pine', 'main', 2))).toBe(true);
});

test('a prompt that is refused says why, and is kept', async () => {
  const { box } = await runningAgent('pty', typist);
  const top = await openTop(box);
  top.type(`pworld${KEYS.left.repeat(5)}héllo \r`);
  await top.shows(/prompting pine failed: .*reports no state/);
  top.type('p');
  await top.shows('Prompt pine: héllo world');
  expect(box.read(box.seat('pine', 'typed'))).toBe('');
});

test('it needs a terminal, and with --json draws on stderr', async () => {
  const box = sandbox();
  expect(await box.json(['top'])).toMatchObject(failure('usage', 2));
  const top = await openTop(box, { command: 'CI=true tenure top --json > result' });
  top.type('q');
  await top.shows('exit 0');
  expect(JSON.parse(box.read('result'))).toEqual({
    schema: 'tenure.top.v1',
    status: 'closed',
    unfinished: [],
  });
});

test('the dashboard is in one file, which only top needs', async () => {
  const box = sandbox();
  box.copyBuild();
  const holders = fs
    .readdirSync(box.path('dist'), { recursive: true })
    .filter((name) => /\.c?js$/.test(name) && box.read(`dist/${name}`).includes('no agent matches'));
  expect(holders).toEqual(['dashboard.cjs']);

  fs.symlinkSync(`${REPOSITORY}node_modules`, box.path('node_modules'));
  box.write('dist/dashboard.cjs', 'this does not parse');
  box.declare('pine', task('pty'));
  const cli = box.path('dist/tenure.cjs');
  for (const words of ['--help', 'top --help', 'completions bash', 'up --once', 'ls', 'peek pine', 'doctor'])
    expect(await box.run(words.split(' '), { cli }), words).toMatchObject({ code: 0 });
  expect(await box.json(['top'], { cli })).toMatchObject(failure('internal'));
});
