import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { until } from '../support/processes.js';
import { median } from './fleet.js';
import { figure, printTable, verdict } from './report.js';
import { TenureFleet } from './supervisors.js';

const SIZES = [100, 1000];
const TARGET = 1.5;
const BESIDE_FLOOD_ROUNDS = 4;

/** For each command, the milliseconds that it takes for each agent. */
async function timeCommands(size) {
  const fleet = new TenureFleet(0);
  const names = Array.from({ length: size }, (_, index) => `a${index}`);
  for (const name of names) fleet.write(`set/${name}/agent.kdl`, fleet.spec(name, fleet.taskNode()));
  fs.mkdirSync(join(fleet.folder, 'none'));
  await fleet.time(fleet.tenure('apply', 'set', '--set', 'bench'));
  await fleet.timeUntilReported(size, () => fleet.spawn(fleet.startCommand));
  const times = {};
  for (const [label, ...words] of [
    ['`restart --all`', 'restart', '--all', '--settle', '0s'],
    ['`stop`', 'stop', ...names],
    ['`start`', 'start', ...names, '--settle', '0s'],
    ['`apply --prune`', 'apply', 'none', '--set', 'bench', '--prune', '--allow-empty'],
  ])
    times[label] = (await fleet.time(fleet.tenure(...words))) / size;
  await fleet.destroy();
  return times;
}

/** From a SIGKILL until the replacement runs, beside a task that runs `neighbour`. */
async function timeRestartBeside(neighbour, rounds) {
  const fleet = new TenureFleet(0);
  fleet.declare('quiet', fleet.taskNode(), 'restart { attempts 1000; interval "1s"; delay "0s" }');
  fleet.declare(
    'other',
    fleet.taskNode(`touch ${fleet.folder}/begun; exec ${neighbour}`),
    'log-limit "4KiB"',
  );
  await fleet.timeUntilReported(1, () => fleet.spawn(fleet.startCommand));
  await until(() => fs.existsSync(join(fleet.folder, 'begun')));
  const times = [];
  for (let count = 0; count < rounds * BESIDE_FLOOD_ROUNDS; count += 1) {
    await delay(200);
    times.push(await fleet.timeRestart(count));
  }
  await fleet.destroy();
  return figure(median(times), 'ms');
}

export async function measureMany(rounds) {
  // The first run of a command compiles it, which would flatter the ratio.
  await timeCommands(1);
  const [small, large] = [await timeCommands(SIZES[0]), await timeCommands(SIZES[1])];
  printTable(
    ['For each agent', '100 agents', '1,000 agents', 'ratio', 'target', ''],
    Object.keys(small).map((label) => [
      label,
      figure(small[label], 'ms'),
      figure(large[label], 'ms'),
      ...verdict(large[label], small[label], TARGET),
    ]),
  );
  const rows = [];
  for (const [label, neighbour] of [
    ['sleeps', 'sleep 100000'],
    ['keeps a core busy', 'yes > /dev/null'],
    ['floods a log of 4 KiB', 'yes'],
  ])
    rows.push([label, await timeRestartBeside(neighbour, rounds)]);
  printTable(['Beside a task that', 'SIGKILL until the replacement runs'], rows);
}
