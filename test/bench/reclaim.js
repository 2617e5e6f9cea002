import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { median } from './fleet.js';
import { figure, printTable, verdict } from './report.js';
import { TenureFleet } from './supervisors.js';

const SIZES = [20, 200];
const TARGET = 12;
const FILES = 50;

/** Every worktree has a commit of its own that was picked into main, which takes the slowest of the proofs. */
function makeWorktrees(fleet, size) {
  fleet.write('.gitconfig', '[user]\nname = Bench\nemail = bench@example.invalid\n');
  for (let index = 0; index < FILES; index += 1) fleet.write(`repo/src/${index}`, `${index}\n`.repeat(500));
  const script = `cd repo; git init -q -b main; git add .; git commit -qm first; base=$(git rev-parse HEAD)
    git commit -q --allow-empty -m second
    for n in $(seq ${size}); do
      git worktree add -q -b work-$n ../trees/$n $base
      (cd ../trees/$n; echo $n > own$n; git add .; git commit -qm $n)
      git cherry-pick work-$n
    done`;
  execFileSync('sh', ['-ec', script], { cwd: fleet.folder, env: fleet.env });
}

export async function measureAudit(rounds) {
  const medians = [];
  for (const size of SIZES) {
    const fleet = new TenureFleet(0);
    fs.mkdirSync(`${fleet.folder}/catalog`, { recursive: true });
    makeWorktrees(fleet, size);
    const [file, ...args] = fleet.tenure('gc', '--json', '--repo', 'repo', '--grace', '0s');
    const times = [];
    for (let round = 0; round < Math.ceil(rounds / 2); round += 1) {
      const startMs = performance.now();
      const output = execFileSync(file, args, { cwd: fleet.folder, env: fleet.env, stdio: 'pipe' });
      times.push(performance.now() - startMs);
      const { count } = JSON.parse(output).totals.safe_now;
      if (count !== size) throw new Error(`only ${count} of ${size} worktrees were offered`);
    }
    medians.push(median(times));
    await fleet.destroy();
  }
  const [small, large] = medians;
  printTable(
    ['Audit', ...SIZES.map((size) => `${size} worktrees`), 'ratio', 'target', ''],
    [['`gc --repo`', figure(small, 'ms'), figure(large, 'ms'), ...verdict(large, small, TARGET)]],
  );
}
