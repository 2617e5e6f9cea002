import fs from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { median } from './fleet.js';
import { figure, printTable, verdict } from './report.js';
import { CONTENDERS } from './supervisors.js';

const SIZE = 100;
const SAMPLES_PER_ROUND = 4;
const SETTLE_MS = 1500;
// By then a Node process, ours or pm2's, has usually collected its start-up garbage.
const REST_MS = 40_000;
const MEMORY_WINDOW_MS = 60_000;
const MEMORY_READINGS = 6;
// V8 may put off collecting start-up garbage for 100 seconds, and that costs as much as a rescan.
const IDLE_FROM_MS = 130_000;
// A whole number of the rescan's periods.
const IDLE_MS = 600_000;
const IDLE_STEP_MS = 5000;

const present = CONTENDERS.filter(({ missing }) => !missing);

/** Starts a fleet, then lists, kills and removes in it. Adds each time to `samples`. */
export async function exercise(fleet, samples) {
  const add = (measure, value) => (samples[measure] ??= []).push(value);
  add('start', await fleet.timeStart());
  await delay(SETTLE_MS);
  for (let index = 0; index < SAMPLES_PER_ROUND; index += 1) add('list', await fleet.time(fleet.listCommand));
  for (let index = 0; index < SAMPLES_PER_ROUND; index += 1) {
    await delay(200);
    add('restart', await fleet.timeRestart(index));
  }
  for (const name of fleet.names.slice(-SAMPLES_PER_ROUND)) {
    await delay(200);
    add('remove', await fleet.time(fleet.removeCommand(name)));
  }
}

function printComparison(results, rows) {
  const of = (name, measure) => results[name]?.[measure] && median(results[name][measure]);
  printTable(
    [
      `With ${SIZE} agents`,
      'tenure',
      'pm2',
      'supervisord',
      'floor',
      'floor / pm2',
      'tenure / pm2',
      'target',
      '',
    ],
    rows.map(([label, measure, unit, target, kind = '']) => [
      label,
      ...[`tenure${kind}`, 'pm2', 'supervisord', `floor${kind}`].map((name) =>
        figure(of(name, measure), unit),
      ),
      verdict(of(`floor${kind}`, measure), of('pm2', measure))[0],
      ...verdict(of(`tenure${kind}`, measure), of('pm2', measure), target),
    ]),
  );
}

/** The contenders take turns, so that a slow spell of the machine falls on all of them. */
export async function compareSpeed(rounds) {
  const results = {};
  for (let round = 0; round < rounds; round += 1)
    for (const { name, create } of present) {
      const fleet = create(SIZE);
      await exercise(fleet, (results[name] ??= {}));
      await fleet.destroy();
    }
  printComparison(results, [
    ['Cold start, exec', 'start', 'ms', 0.6],
    ['Cold start, PTY', 'start', 'ms', 0.6, ', PTY'],
    ['List as JSON', 'list', 'ms', 0.5],
    ['Retire and unpublish', 'remove', 'ms', 0.6],
    ['SIGKILL until the replacement runs', 'restart', 'ms', 1],
  ]);
}

/** One fleet at a time, since Node processes would otherwise share pages, and each scan read the others' tasks. */
export async function compareRest() {
  const results = {};
  for (const { name, create } of present) {
    const fleet = create(SIZE);
    await fleet.timeStart();
    // These tasks print nothing, and a screen is made only when it is first needed.
    if (fleet.kind === 'pty')
      for (const pid of fleet.pids()) fs.writeFileSync(`/proc/${pid}/fd/1`, 'ready\n');
    await delay(REST_MS);
    const memory = [];
    while (memory.length < MEMORY_READINGS) {
      await delay(MEMORY_WINDOW_MS / MEMORY_READINGS);
      memory.push(fleet.memoryMiB());
    }
    results[name] = { memory };
    await fleet.destroy();
  }
  printComparison(results, [
    ['Memory, exec', 'memory', 'MiB', 1.2],
    ['Memory, PTY with screens', 'memory', 'MiB', 2, ', PTY'],
  ]);
}

/** Side by side, since the window is long. That counts against tenure, whose rescans read the others' tasks too. */
export async function compareIdle() {
  const fleets = new Map();
  for (const { name, create } of present.filter(({ name }) => !name.endsWith('PTY'))) {
    fleets.set(name, create(SIZE));
    await fleets.get(name).timeStart();
  }
  await delay(IDLE_FROM_MS);
  const beforeMs = new Map([...fleets].map(([name, fleet]) => [name, fleet.cpuMs()]));
  const rescans = await countRescans(fleets.get('tenure').starter.pid);
  const results = {};
  for (const [name, fleet] of fleets) results[name] = { idle: [fleet.cpuMs() - beforeMs.get(name)] };
  for (const fleet of fleets.values()) await fleet.destroy();
  printComparison(results, [[`Idle CPU over 10 minutes, with ${rescans} rescans`, 'idle', 'ms', 1]]);
}

/** Waits out the window. A rescan shows as at least one read for each agent. */
async function countRescans(pid) {
  const readCalls = () => Number(/^syscr: (\d+)/m.exec(fs.readFileSync(`/proc/${pid}/io`, 'utf8'))[1]);
  let rescans = 0;
  for (let waitedMs = 0; waitedMs < IDLE_MS; waitedMs += IDLE_STEP_MS) {
    const before = readCalls();
    await delay(IDLE_STEP_MS);
    if (readCalls() - before >= SIZE) rescans += 1;
  }
  return rescans;
}
