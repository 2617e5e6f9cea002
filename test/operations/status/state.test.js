import fs from 'node:fs';
import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import * as tenure from '../../../dist/index.js';
import { openTop, puppet, report } from '../../frontends/top/support.js';
import { signal, until } from '../../support/processes.js';
import { sandbox, spec, task } from '../../support/sandbox.js';
import { kill, RETIRED, runningAgent, startStray, stubborn } from '../../support/scenes.js';

/** By name: its state, and its `actualState`. */
const EXPECTED = {
  asking: ['blocked', 'running'],
  busy: ['working', 'running'],
  crashed: ['parked', 'stopped'],
  damaged: ['held', 'unknown'],
  'far.away': ['unknown', 'unknown'],
  finished: ['stopped', 'stopped'],
  garbled: ['broken', 'stopped'],
  gone: ['retired', 'stopped'],
  half: ['running', 'partial'],
  homeless: ['held', 'stopped'],
  killed: ['down', 'stopped'],
  litterer: ['running', 'partial'],
  orphan: ['orphaned', 'running'],
  paused: ['suspended', 'stopped'],
  plain: ['running', 'running'],
  slow: ['stopping', 'stopping'],
  unrecorded: ['stray', 'partial'],
};

async function fleetInEveryState() {
  const box = sandbox();
  const once = 'restart { on "failure" }';
  for (const [name, state] of Object.entries({
    asking: report('blocked', 'May I?'),
    busy: report('working'),
  })) {
    box.declare(name, puppet());
    box.write(box.seat(name, 'main.out'), state);
  }
  for (const name of ['damaged', 'killed', 'orphan', 'plain']) box.declare(name, task('exec'));
  box.declare('crashed', task('exec', 'main', 'exit 1'), 'restart { attempts 0 }');
  box.declare('finished', task('exec', 'main', 'exit 0'), once);
  box.declare('gone', task('exec'), RETIRED);
  box.declare('half', task('exec'), task('exec', 'job', 'exit 0'), once);
  box.declare('homeless', task('exec'), `workspace "${box.path('nowhere')}"`);
  box.declare('litterer', task('exec', 'main', 'sleep 600 & exit 0', 'keep #true'));
  box.declare('paused', task('exec'), 'desired-state "suspended"');
  box.declare('slow', stubborn('exec', '1h'));
  await box.json(['up', '--once']);

  box.write(box.seat('garbled', 'agent.kdl'), 'agent {');
  box.write('catalog/agents/far/away/agent.kdl', spec('away', task('exec')).replace('dev3', 'far'));
  fs.rmSync(box.seat('orphan', 'agent.kdl'));
  await kill(await box.pid('killed'));
  await box.pid('slow');
  box.start(['restart', 'slow', '--timeout', '1h']);
  await box.untilRow('dev3.slow.main', 'stopping');
  box.declare('unrecorded', task('exec'));
  await startStray(box, 'dev3.unrecorded');
  box.write(box.record('dev3.damaged.main'), 'not a record\n');
  return box;
}

test('ls, agent show and top give each agent the same state', async () => {
  const box = await fleetInEveryState();
  const listed = async () => {
    const { agents } = await box.json(['ls']);
    return Object.fromEntries(
      agents.map((row) => [row.identity.replace('dev3.', ''), [row.state, row.actualState]]),
    );
  };
  await expect.poll(listed, { timeout: 60_000 }).toEqual(EXPECTED);

  const { stdout } = await box.run(['ls']);
  const top = await openTop(box, { cols: 170, rows: 30 });
  for (const [name, [state, actualState]] of Object.entries(EXPECTED)) {
    const count = actualState === 'unknown' ? '\\?' : '\\d';
    expect(stdout).toMatch(new RegExp(`^(dev3.)?${name} +(\\S+ +)?${state}( \\d+[sm])? +${count}/`, 'm'));
    await top.shows(new RegExp(`^[> ] ${name} +${state} `, 'm'));
    // An agent without a spec cannot be shown.
    if (name === 'orphan') continue;
    expect(await tenure.showAgent({ catalog: box.catalog, host: 'dev3', id: name }), name).toMatchObject({
      state,
    });
  }
});

test('a task that is about to be launched is starting in each, and down once its supervisor has gone', async () => {
  const box = sandbox();
  box.declare('pine', task('exec', 'main', 'exit 1'), 'restart { delay "1h" }');
  const supervisor = await box.supervise();
  await box.untilRow('dev3.pine.main', ({ hold }) => hold?.code === 'restart-delay');
  const top = await openTop(box);
  for (const state of ['starting', 'down']) {
    await top.shows(new RegExp(`pine +${state} `));
    expect((await box.ok(['ls'])).agents).toMatchObject([{ state, actualState: 'stopped' }]);
    expect((await box.run(['agent', 'show', 'pine'])).stdout).toMatch(new RegExp(`state +${state}\n`));
    await supervisor.stop();
  }
});

test('a signal ends the wait for a keeper that does not answer', async () => {
  const { box } = await runningAgent('pty');
  const [keeper] = box.keepers('pty');
  signal(keeper, 'SIGSTOP');
  const site = { catalog: box.catalog, host: 'dev3' };
  const sockets = () => process.getActiveResourcesInfo().filter((kind) => kind === 'PipeWrap').length;
  for (const [operation, input] of [
    [tenure.listAgents],
    [tenure.listTasks],
    [tenure.showAgent, { id: 'pine' }],
  ]) {
    const [over, before] = [new AbortController(), sockets()];
    const result = operation({ ...site, ...input, signal: over.signal });
    await until(() => sockets() > before, 'the keeper to be asked');
    over.abort();
    expect(await result, operation.command).toMatchObject({ status: 'error', code: 'aborted' });
    await until(() => sockets() <= before, 'the connection to be closed');
  }
});

test("top ends at a signal, and leaves no listener on the caller's streams or process", async () => {
  const { box } = await runningAgent('pty');
  const input = Object.assign(new PassThrough(), { isTTY: true, setRawMode: () => input });
  const output = Object.assign(new PassThrough(), { isTTY: true, columns: 80, rows: 24 });
  let drawn = '';
  output.on('data', (bytes) => (drawn += bytes));
  const listeners = () => [
    ...[input, output].map((stream) => stream.eventNames().map((name) => [name, stream.listenerCount(name)])),
    process.listenerCount('exit'),
  ];
  const [over, before] = [new AbortController(), listeners()];
  const result = tenure.top({ catalog: box.catalog, host: 'dev3', input, output, signal: over.signal });
  await until(() => drawn.includes('pine'));
  over.abort();
  expect(await result).toMatchObject({ status: 'closed' });
  expect(listeners()).toEqual(before);
});
