// Real supervisors, keepers, publishers and unpublishers on one catalog, under random signals.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { endProcessesIn, processesIn, until } from '../support/processes.js';
import { keepLedger, ledgerSpec, liveAndRetire, reconcileOnTheSide, superviseForever } from './actors.js';
import { runApart } from './apart.js';
import { applyAndPrune } from './applier.js';
import { injectFaults } from './faults.js';
import { randomStream } from './random.js';
import { lives, Referee } from './referee.js';
import { switchTogether } from './switcher.js';
import { growAndFell } from './trees.js';
import { dismissSquatter, restartSteady } from './upheavals.js';
import { workAndMerge } from './worker.js';
import { HOST, World } from './world.js';

const PUBLISHED = ['ash', 'elm', 'fir', 'oak'];
const APPLIED = ['bay', 'yew'];
const SWITCHED = ['box', 'gum', 'may'];
const NAMES = [...PUBLISHED, ...APPLIED, ...SWITCHED];
const CONVERGENCE_LIMIT_MS = 90_000;
const STEADY_TASKS = ['pty', 'exec'].map((kind) => ({ kind, name: kind, manner: 'plain' }));

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: `${Date.now() % 100_000}` },
    seconds: { type: 'string', default: '30' },
  },
});
const seconds = Number(values.seconds);
if (!(seconds > 0 && seconds <= 86_400)) {
  console.error('usage: npm run chaos -- [--seed N] [--seconds S]');
  process.exit(2);
}

const canMount = await runApart();

const tally = () => new Proxy({}, { get: (counts, name) => counts[name] ?? 0 });
const random = (actor) => randomStream(values.seed, actor);
const world = new World();
const referee = new Referee(world);
const run = {
  world,
  referee,
  counts: tally(),
  faults: tally(),
  killedKeepers: new Set(),
  names: NAMES,
  moves: 0,
  timesForgotten: 0,
  steadyStrays: [],
  isFaulting: true,
  isSupervised: true,
};
// The same names in another catalog: the likeliest processes to be signalled by mistake.
const neighbour = new World();
const neighbours = new Referee(neighbour);

async function setUp() {
  if (canMount) {
    fs.mkdirSync((world.alias = join(world.folder, 'alias')));
    execFileSync('mount', ['--bind', world.catalog, world.alias]);
  } else console.log('no mount namespace can be had, so this run has no bind mount');
  world.write(world.seat('steady', 'agent.kdl'), world.spec('steady', 0, STEADY_TASKS));
  world.write(world.seat('ledger', 'agent.kdl'), ledgerSpec(world, ''));
  for (const name of NAMES)
    neighbour.write(
      neighbour.seat(name, 'agent.kdl'),
      neighbour.spec(name, 0, [{ kind: 'exec', name: 'one', manner: 'plain' }]),
    );
  await Promise.all([world, neighbour].map((each) => each.tenure('setup', ['up', '--once'])));
  await until(
    () =>
      referee.readReports().length === STEADY_TASKS.length &&
      neighbours.readReports().length === NAMES.length,
  );
}

async function watchSpecs() {
  for (; run.isFaulting; await delay(5)) for (const name of [...NAMES, 'ledger']) referee.readSpec(name);
}

async function converge(actors) {
  const ledgers = (await Promise.all(actors)).flatMap((entries) => entries ?? []);
  const written = referee.readSpec('ledger');
  for (const entry of ledgers)
    if (!written.includes(entry)) referee.violate(3, `the acknowledged entry ${entry} was lost`);

  await dismissSquatter(run);
  const restarted = await restartSteady(run);
  const isSteady = () => STEADY_TASKS.every(({ name }) => referee.leaders(`steady.${name}`).some(lives));
  await until(
    async () =>
      isSteady() && (await world.tenure('check', ['doctor', '--require-supervisor'])).status === 'ok',
  );
  // Only the loss of its terminal may end a steady task.
  for (const { name, kind } of STEADY_TASKS)
    for (const report of referee.leaders(`steady.${name}`))
      if (
        !lives(report) &&
        !restarted.includes(report) &&
        !(kind === 'pty' && (run.killedKeepers.has(report.parent) || report.parent === 1))
      )
        referee.violate(5, `pid ${report.pid} of steady.${name} was disturbed`);

  const { status } = await world.tenure('check', ['agent', 'retire', `${HOST}.steady`, '--unpublish']);
  if (status !== 'removed') referee.violate(7, `the last retirement gave ${status}`);
  run.isSupervised = false;
  for (const { child } of world.running) child.kill('SIGTERM');
  await until(() => processesIn(world.folder).length === 0, 'every process to end');
  referee.readReports();
}

async function finish() {
  run.isFaulting = run.isSupervised = false;
  for (const report of neighbours.reports)
    if (!lives(report)) referee.violate(4, `pid ${report.pid} of another catalog has ended`);
  const faults = Object.values(run.faults).reduce((sum, count) => sum + count, 0);
  const launches = referee.reports.filter(({ role }) => role === 'leader').length;
  const rows = [
    ['faults', faults],
    ...Object.entries(run.faults)
      .sort()
      .map(([name, count]) => [`  ${name}`, count]),
    ...Object.entries(run.counts).sort(),
    ['launches', launches],
    ['violations', referee.violations.size],
  ];
  for (const [name, count] of rows) console.log(`${String(count).padStart(6)}  ${name}`);
  for (const violation of referee.violations) console.log(violation);

  world.tenure = () => new Promise(() => undefined);
  await dismissSquatter(run);
  for (const { folder, alias } of [world, neighbour]) {
    await endProcessesIn(folder);
    if (alias) execFileSync('umount', ['--lazy', alias]);
    if (referee.violations.size > 0 && folder === world.folder)
      console.log(`the catalog is kept in ${folder}`);
    else fs.rmSync(folder, { recursive: true, force: true });
  }
  process.exit(referee.violations.size > 0 ? 1 : 0);
}

console.log(`seed ${values.seed}, ${seconds} s`);
const interrupted = new Promise((_, reject) => {
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => reject(new Error('interrupted')));
});
try {
  await setUp();
  void superviseForever(run);
  const actors = [
    ...PUBLISHED.map((name) => liveAndRetire(run, name, random(name))),
    applyAndPrune(run, APPLIED, random('apply')),
    ...['left', 'right'].map((name) => keepLedger(run, name, random(name))),
    switchTogether(run, SWITCHED, random('switch')),
    workAndMerge(run, random('work')),
    growAndFell(run, random('trees')),
    reconcileOnTheSide(run, random('once')),
    injectFaults(run, random('faults')),
    watchSpecs(),
  ];
  await Promise.race([delay(seconds * 1000), interrupted, Promise.all(actors)]);
  run.isFaulting = false;
  const limit = delay(CONVERGENCE_LIMIT_MS).then(() => Promise.reject(new Error('it did not converge')));
  await Promise.race([converge(actors), limit, interrupted]);
} catch (error) {
  referee.violate(run.isFaulting ? 0 : 7, error.message);
}
await finish();
