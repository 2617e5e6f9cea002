import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { median } from './fleet.js';
import { figure, printTable } from './report.js';
import { TenureFleet } from './supervisors.js';

const SIZES = [5, 100];
const FILES = 200;
const BETWEEN_MS = 1000;

async function timeList(size, hasWorktrees, rounds) {
  const fleet = new TenureFleet(size);
  const run = ([file, ...args]) => execFileSync(file, args, { env: fleet.env, cwd: fleet.folder });
  const commit = 'git add .; git -c user.name=Bench -c user.email=bench@example.invalid commit -qm first';
  run([
    'sh',
    '-ec',
    `git init -qb main app; cd app; for n in $(seq ${FILES}); do seq 100 > $n; done; ${commit}`,
  ]);
  for (const name of hasWorktrees ? fleet.names : []) {
    const workspace = `workspace "${join(fleet.folder, 'work', name)}" worktree-of="${join(fleet.folder, 'app')}"`;
    fleet.declare(name, fleet.taskNode(), workspace);
  }
  run(fleet.tenure('up', '--once'));
  const [samples, current] = [[], []];
  for (let round = 0; round < 2 * rounds; round += 1) {
    for (const name of hasWorktrees ? fleet.names : []) fleet.write(`work/${name}/new-${round}`, 'new\n');
    const startMs = performance.now();
    const output = run(fleet.tenure('ls', '--json'));
    samples.push(performance.now() - startMs);
    current.push(...JSON.parse(output).agents.map(({ change }) => change?.isCurrent));
    await delay(BETWEEN_MS);
  }
  await fleet.destroy();
  return { ms: median(samples), share: current.filter(Boolean).length / current.length };
}

/** `ls` after an edit in every worktree. */
export async function measureWorktrees(rounds) {
  const rows = [];
  for (const size of SIZES) {
    const [plain, own] = [await timeList(size, false, rounds), await timeList(size, true, rounds)];
    rows.push([size, figure(plain.ms, 'ms'), figure(own.ms, 'ms'), `${Math.round(100 * own.share)}%`]);
  }
  printTable(['Agents', 'ls, no worktrees', 'ls, a worktree each', 'sizes that are current'], rows);
}
