// From nothing to an agent's first answer in a worktree of its own, on the real Claude Code and Codex.
import { execFile, execFileSync } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { findOnPath, median } from './fleet.js';
import { RealFleet } from './real-fleet.js';
import { figure, printTable, verdict } from './report.js';

const PROGRAMS = { claude: [], codex: ['--no-daemon'] };
const TARGET = 1.2;
const FILES = 200;
const TIMES_A_ROUND = 2;
const LOOK_EVERY_MS = 15;
const BETWEEN_MS = 500;

const fleet = await RealFleet.open();
const run = ([file, ...args]) =>
  execFileSync(file, args, { cwd: fleet.repo, env: fleet.env, encoding: 'utf8', stdio: 'pipe' });
const tmux = (...args) => run(['tmux', '-u', '-S', `${fleet.folder}/socket`, ...args]);

/** The mock model runs in this process, so looking must not block it. */
async function look(name) {
  const args = ['-S', `${fleet.folder}/socket`, 'capture-pane', '-p', '-t', `${name}:`];
  return (await promisify(execFile)('tmux', args)).stdout;
}

async function timeNew(program, name) {
  const startMs = performance.now();
  const [file, ...args] = fleet.tenure('new', name, 'hello', '--trust', '--wait', '--', program);
  await fleet.time(['env', '-C', fleet.repo, 'sh', '-c', '"$@" 2> /dev/null', 'sh', file, ...args]);
  const ms = performance.now() - startMs;
  await fleet.time(fleet.tenure('rm', name, '--discard'));
  return ms;
}

/** The program trusts the repository by now, since `new --trust` has been first. */
async function timeByHand(program, name) {
  const folder = `${fleet.folder}/by-hand/${name}`;
  const startMs = performance.now();
  run(['git', 'worktree', 'add', '-q', '-b', name, folder]);
  tmux(
    'new-session',
    '-d',
    '-x',
    '80',
    '-y',
    '24',
    '-c',
    folder,
    '-s',
    name,
    program,
    ...PROGRAMS[program],
    'hello',
  );
  while (!(await look(name)).includes('echo hello')) {
    if (performance.now() - startMs > 60_000) throw new Error(await look(name));
    await delay(LOOK_EVERY_MS);
  }
  const ms = performance.now() - startMs;
  tmux('kill-session', '-t', name);
  return ms;
}

try {
  for (let index = 0; index < FILES; index += 1) fleet.write(`repo/src/${index}`, `${index}\n`.repeat(500));
  fleet.write('.gitconfig', '[user]\nname = Bench\nemail = bench@example.invalid\n');
  run(['sh', '-ec', 'git init -q -b main; git add .; git commit -qm first']);
  const hasTmux = findOnPath('tmux');
  if (hasTmux) tmux('new-session', '-d', '-s', 'stays', 'sleep 100000');
  const rows = [];
  for (const program of Object.keys(PROGRAMS)) {
    const [ours, theirs] = [[], []];
    // The first starts the supervisor, as the tmux server is started above, and is left out.
    for (let count = 0; count <= Number(process.argv[2]) * TIMES_A_ROUND; count += 1) {
      ours.push(await timeNew(program, `${program}${count}`));
      await delay(BETWEEN_MS);
      if (hasTmux) theirs.push(await timeByHand(program, `own-${program}${count}`));
      await delay(BETWEEN_MS);
    }
    const [withNew, byHand] = [ours, theirs].map((times) =>
      times.length > 0 ? median(times.slice(1)) : undefined,
    );
    rows.push([program, figure(withNew, 'ms'), figure(byHand, 'ms'), ...verdict(withNew, byHand, TARGET)]);
  }
  printTable(['To the first answer', '`new --wait`', 'By hand', 'ratio', 'target', ''], rows);
} finally {
  await fleet.destroy();
}
