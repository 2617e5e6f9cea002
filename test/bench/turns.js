import { once } from 'node:events';
import fs from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { until } from '../support/processes.js';
import { median, percentile } from './fleet.js';
import { figure, printTable } from './report.js';
import { TenureFleet } from './supervisors.js';

const SAMPLES_A_ROUND = 4;
const WAIT_TARGET_MS = 20;
// Long enough for `wait` to have started and connected.
const WAIT_IS_WAITING_MS = 700;
// tenure holds the Enter back this long for a program that it does not know, which might take it for a part of a paste.
const PASTE_DELAY_MS = 150;

const report = (state) => `\x1b]7501;state=${state}\x07`;

/** Among 100 agents, one that reports its state and whose turns take no time. */
export async function measureTurns(rounds) {
  const fleet = new TenureFleet(99, 'pty');
  const program = fleet.write(
    'instant.sh',
    `printf '${report('idle')}'; echo $$ > ${fleet.folder}/instant
    while read line; do printf '${report('working')}${report('done')}'; done`,
  );
  fleet.declare('instant', fleet.taskNode(`exec sh ${program}`));
  const pidFile = fleet.write('instant', '');
  await fleet.timeStart();
  const pid = await until(() => parseInt(fs.readFileSync(pidFile, 'utf8')));
  const terminal = fs.openSync(`/proc/${pid}/fd/1`, fs.constants.O_WRONLY | fs.constants.O_NOCTTY);

  const [waits, prompts] = [[], []];
  // The first of each writes its start-up cache.
  for (let count = 0; count <= rounds * SAMPLES_A_ROUND; count += 1) {
    fs.writeSync(terminal, report('working'));
    const ended = once(fleet.spawn(fleet.tenure('wait', 'instant', '--until', 'done')), 'exit');
    await delay(WAIT_IS_WAITING_MS);
    const startMs = performance.now();
    fs.writeSync(terminal, report('done'));
    const [code] = await ended;
    if (code !== 0) throw new Error(`wait exited with ${code}`);
    waits.push(performance.now() - startMs);
    prompts.push(
      (await fleet.time(fleet.tenure('prompt', 'instant', 'go', '--wait', '--json'))) - PASTE_DELAY_MS,
    );
  }
  fs.closeSync(terminal);
  await fleet.destroy();

  const cells = ([, ...times]) => [figure(median(times), 'ms'), figure(percentile(times, 100), 'ms')];
  printTable(
    ['Turns', 'median', 'worst', 'target', ''],
    [
      [
        'A status report until `wait` has exited',
        ...cells(waits),
        `${WAIT_TARGET_MS} ms`,
        median(waits.slice(1)) < WAIT_TARGET_MS ? 'met' : 'MISSED',
      ],
      ['What `prompt --wait` adds to a turn', ...cells(prompts), '-', '-'],
    ],
  );
}
