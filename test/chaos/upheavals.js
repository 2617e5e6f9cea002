// What people do to a live catalog. Tasks and keepers run on through each; commands that are under way are killed.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { endProcessesIn, signal, until } from '../support/processes.js';
import { lives, Referee } from './referee.js';
import { HOST, World } from './world.js';

// Long enough for a keeper to finish a launch that it has begun. Deleting its claim meanwhile is a stated limit.
const LAUNCH_MS = 1000;
const git = (world, ...words) =>
  execFileSync('git', ['-C', world.catalog, ...words], {
    env: { PATH: process.env.PATH },
    stdio: 'pipe',
    encoding: 'utf8',
  });

async function operate({ world, referee }, ...args) {
  const result = await world.tenure('operator', args);
  if (!['ok', 'failed'].includes(result?.status)) referee.violate(0, `${args.join(' ')}: ${result?.message}`);
}

async function whileNoCommandRuns({ world }, work) {
  let reopen;
  world.closed = new Promise((resolve) => (reopen = resolve));
  for (const { child } of world.running) child.kill('SIGKILL');
  await until(() => world.running.size === 0 && world.killBackgroundSupervisors() === 0);
  await work();
  world.closed = undefined;
  reopen();
}

export async function dismissSquatter(run) {
  const { squatter, referee } = run;
  if (!squatter) return;
  for (const report of squatter.referee.readReports())
    if (!lives(report)) referee.violate(4, `pid ${report.pid} of the catalog at the old path has ended`);
  run.counts['launches of a catalog at the old path'] += squatter.referee.reports.length;
  for (const folder of [squatter.world.catalog, squatter.world.folder]) {
    await endProcessesIn(folder);
    fs.rmSync(folder, { recursive: true, force: true });
  }
  run.squatter = undefined;
}

/** A new catalog with the same path and names. It runs some agents, and retires the one that must not be disturbed. */
async function squat(run, path) {
  const world = new World(path);
  run.squatter = { world, referee: new Referee(world) };
  const tasks = [{ kind: 'exec', name: 'one', manner: 'plain' }];
  for (const name of run.names) world.write(world.seat(name, 'agent.kdl'), world.spec(name, 0, tasks));
  world.write(world.seat('steady', 'agent.kdl'), world.spec('steady', 0, tasks, 'retired #true'));
  await world.tenure('operator', ['up', '--once']);
}

function forgetting(remove) {
  return (run) =>
    whileNoCommandRuns(run, async () => {
      await delay(LAUNCH_MS);
      const alive = run.referee.readReports().filter(lives);
      // Without a cgroup, only its record knows a process that has shed its tag.
      for (const { pid } of alive.filter(({ role }) => role === 'shed')) signal(pid, 'SIGKILL');
      run.steadyStrays.push(...alive.filter(({ identity }) => identity === 'steady'));
      remove(run);
      run.timesForgotten += 1;
      await operate(run, 'up', '--once');
    });
}

export const UPHEAVALS = {
  'catalog moved, and another made at its path': (run) =>
    whileNoCommandRuns(run, async () => {
      const { world } = run;
      const old = world.catalog;
      await dismissSquatter(run);
      world.route = undefined;
      fs.renameSync(old, (world.catalog = join(world.folder, `catalog-${(run.moves += 1)}`)));
      await squat(run, old);
      await operate(run, 'up', '--once', '--take-over');
    }),
  'catalog reached by another route': ({ world }) => {
    world.route = world.route ? undefined : world.alias;
  },
  'git clean -fdx': forgetting(({ world, referee, counts }) => {
    git(world, 'init');
    const committed = fs
      .readdirSync(world.catalog)
      .filter((name) => ['agents', '.tenure-sets'].includes(name));
    git(world, 'add', ...committed);
    const folders = git(world, 'clean', '-fdx').match(/(?<=^Removing )agents\/.*\/$/gm) ?? [];
    counts['empty folders cleaned out of seats'] += referee.noteCleaned(
      folders.map((path) => join(world.catalog, path)),
    );
  }),
  '.tenure/ deleted': forgetting(({ world }) =>
    fs.rmSync(join(world.catalog, '.tenure'), { recursive: true, maxRetries: 5 }),
  ),
};

/** A running agent's strays wait for an operator. Until then nothing may disturb them. */
export async function restartSteady({ world, referee, steadyStrays }) {
  if (steadyStrays.length === 0) return [];
  const ended = referee.readReports().filter((report) => report.identity === 'steady' && lives(report));
  await until(
    async () => (await world.tenure('operator', ['restart', `${HOST}.steady`])).status === 'restarted',
  );
  return ended;
}
