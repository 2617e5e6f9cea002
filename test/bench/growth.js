import { execFileSync } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { commandOf, statOf, until } from '../support/processes.js';
import { exercise } from './compare.js';
import { median } from './fleet.js';
import { figure, printTable, verdict } from './report.js';
import { TenureFleet } from './supervisors.js';

const RESTART_MARKS = [2500, 5000, 7500, 10_000];

export async function measureGrowth(rounds) {
  const samples = { 100: { publish: [] }, 1000: { publish: [] } };
  for (let round = 0; round < Math.ceil(rounds / 2); round += 1)
    for (const size of [100, 1000]) {
      const fleet = new TenureFleet(size);
      await exercise(fleet, samples[size]);
      for (const name of ['new0', 'new1', 'new2', 'new3']) {
        const file = fleet.write(`${name}.kdl`, fleet.spec(name, fleet.taskNode()));
        await delay(500);
        samples[size].publish.push(
          await fleet.time(fleet.tenure('agent', 'publish', '--spec', file, '--expect-absent')),
        );
      }
      await fleet.destroy();
    }
  const rows = [
    ['Cold start', 'start', 12],
    ['List as JSON', 'list', 12],
    ['One restart', 'restart', 3],
    ['One publish', 'publish', 3],
    ['One retire and unpublish', 'remove', 3],
  ].map(([label, measure, target]) => {
    const [small, large] = [100, 1000].map((size) => median(samples[size][measure]));
    return [label, figure(small, 'ms'), figure(large, 'ms'), ...verdict(large, small, target)];
  });
  printTable(['Growth', '100 agents', '1,000 agents', 'ratio', 'target', ''], rows);
}

export async function measureRestarts() {
  const fleet = new TenureFleet(0);
  for (let index = 0; index < 10; index += 1)
    fleet.declare(
      `a${index}`,
      fleet.taskNode(`echo $$ >> ${fleet.pidFile}`, index % 2 ? 'pty' : 'exec'),
      'restart { attempts 1000; interval "1s" }',
    );
  const supervisor = fleet.spawn(fleet.startCommand);
  const rows = [];
  for (const mark of RESTART_MARKS) {
    await until(() => fleet.pids().length >= mark + 10, `${mark} restarts`, 600_000);
    const pids = [
      supervisor.pid,
      ...fleet
        .overhead()
        .filter((pid) => commandOf(pid).includes('-keeper') && statOf(pid)?.parent === supervisor.pid),
    ];
    // Records come and go under du, which makes it exit with 1.
    const kibibytes = parseInt(
      execFileSync('sh', ['-c', 'du -sk catalog/.tenure 2>/dev/null || true'], { cwd: fleet.folder }),
    );
    rows.push([
      mark,
      figure(fleet.memoryMiB(pids), 'MiB'),
      fleet.descriptors(pids),
      figure(kibibytes, 'KiB'),
    ]);
  }
  await fleet.destroy();
  printTable(['Restarts', 'memory', 'descriptors', '.tenure/'], rows);
}
