import fs from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { commandOf } from '../support/processes.js';
import { median } from './fleet.js';
import { figure, printTable } from './report.js';
import { TenureFleet } from './supervisors.js';

const TERMINALS = 20;
const PERIODS = 6;
const READINGS_A_PERIOD = 20;
// The first two periods fill the scrollback and let V8 size its heap.
const FIRST_SETTLED_PERIOD = 2;
const LEVEL_RATIO = 1.05;

/** Unlike PSS, this does not change as other Node processes come and go. */
function anonymousMiB(pid) {
  return /^RssAnon:\s+(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024;
}

/** Terminals that redraw like busy agents, under a supervisor. It fails if that or the keeper ends. */
export async function measureSoak(_, { soakMinutes }) {
  const fleet = new TenureFleet(0, 'pty');
  const program = fleet.write('busy-agent.mjs', fs.readFileSync(new URL('busy-agent.js', import.meta.url)));
  fleet.names = Array.from({ length: TERMINALS }, (_, index) => `a${index}`);
  for (const name of fleet.names)
    fleet.declare(name, fleet.taskNode(`echo $$ >> ${fleet.pidFile}; exec node ${program}`));
  await fleet.timeStart();
  const pids = [fleet.starter.pid, fleet.overhead().find((pid) => commandOf(pid).includes('pty-keeper'))];

  const periodMs = (soakMinutes * 60_000) / PERIODS;
  const totals = [];
  const rows = [];
  for (let period = 1; period <= PERIODS; period += 1) {
    const cpuBeforeMs = fleet.cpuMs(pids);
    const readings = [];
    while (readings.length < READINGS_A_PERIOD) {
      await delay(periodMs / READINGS_A_PERIOD);
      readings.push(pids.map(anonymousMiB));
    }
    const memory = pids.map((_, index) => median(readings.map((reading) => reading[index])));
    totals.push(memory[0] + memory[1]);
    rows.push([
      `${+((period * soakMinutes) / PERIODS).toFixed(1)} min`,
      ...memory.map((mebibytes) => figure(mebibytes, 'MiB')),
      fleet.descriptors(pids),
      `${((100 * (fleet.cpuMs(pids) - cpuBeforeMs)) / periodMs).toFixed(1)}%`,
    ]);
  }
  if (fleet.pids().length > TERMINALS) throw new Error('a task of the soak was restarted');
  await fleet.destroy();
  printTable([`${TERMINALS} busy terminals, up to`, 'supervisor', 'keeper', 'descriptors', 'CPU'], rows);
  const ratio = totals.at(-1) / totals[FIRST_SETTLED_PERIOD];
  console.log(
    `\nMemory ${ratio <= LEVEL_RATIO ? 'stays level' : 'GROWS'}: the last period has ${ratio.toFixed(2)}x that of the third.`,
  );
}
