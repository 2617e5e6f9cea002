import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { loadavg } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { openTerminal } from '../support/terminal.js';
import { median } from './fleet.js';
import { installed } from './installed.js';
import { figure, printTable } from './report.js';
import { TenureFleet } from './supervisors.js';

const SIZES = [100, 1000];
const CHANGES_A_ROUND = 4;
const SETTLE_MS = 10_000;
const REST_MS = 60_000;
const BETWEEN_CHANGES_MS = 250;
const LIMIT_MS = 60_000;

/** Milliseconds from `cause` until the screen matches. */
function timeUntilShown(terminal, pattern, cause) {
  return new Promise((resolve, reject) => {
    const limit = setTimeout(() => reject(new Error(`top never showed ${pattern}`)), LIMIT_MS);
    const listener = terminal.screen.onWriteParsed(() => {
      if (!pattern.test(terminal.lines().join('\n'))) return;
      listener.dispose();
      clearTimeout(limit);
      resolve(performance.now() - startMs);
    });
    const startMs = performance.now();
    cause();
  });
}

async function measureOne(size, rounds) {
  const fleet = new TenureFleet(size, 'pty');
  await fleet.timeStart();
  const pidOf = (name) => {
    const command = fleet.tenure('agent', 'show', name, '--json');
    return JSON.parse(execFileSync(command[0], command.slice(1), { env: fleet.env })).tasks[0].runtime.pid;
  };
  const print = (pid, text) => fs.writeFileSync(`/proc/${pid}/fd/1`, text);
  const [selected, last] = [pidOf('a0'), pidOf(`a${size - 1}`)];

  fleet.env.TOP_CLI = installed.command;
  const terminal = openTerminal({ root: fleet.folder, env: fleet.env }, 'exec node "$TOP_CLI" top', {
    cols: 160,
    rows: 40,
  });
  const firstMs = await timeUntilShown(terminal, new RegExp(`^${size} agents[^]*q quit`), () => undefined);

  await delay(SETTLE_MS);
  const cpuBeforeMs = fleet.cpuMs([terminal.pid]);
  await delay(REST_MS);
  const restShare = (fleet.cpuMs([terminal.pid]) - cpuBeforeMs) / REST_MS;
  const memoryMiB = fleet.memoryMiB([terminal.pid]);

  const times = { asks: [], prints: [], key: [], exits: [], spec: [] };
  const time = async (kind, pattern, cause) => {
    const cpuMs = fleet.cpuMs([terminal.pid]);
    const elapsedMs = await timeUntilShown(terminal, pattern, cause);
    times[kind].push({ elapsedMs, cpuMs: fleet.cpuMs([terminal.pid]) - cpuMs });
    await delay(BETWEEN_CHANGES_MS);
  };
  for (let nth = 1; nth <= rounds * CHANGES_A_ROUND; nth += 1) {
    await time('asks', /1 needs you/, () => print(last, '\x1b]7501;state=blocked\x07'));
    await time('asks', /agents {2}1-/, () => print(last, '\x1b]7501;state=clear\x07'));
    await time('prints', new RegExp(`│line ${nth} `), () => print(selected, `line ${nth}\n`));
    await time('key', /> a1 /, () => terminal.type('j'));
    await time('key', /> a0 /, () => terminal.type('k'));
    const victim = pidOf(`a${nth}`);
    await time('exits', new RegExp(`a${nth} +running .* 1 `), () => process.kill(victim, 'SIGKILL'));
    await time('spec', new RegExp(`^${size + nth} agents`), () =>
      fleet.declare(`new${nth}`, fleet.taskNode(), 'desired-state "suspended"'),
    );
  }
  const load = loadavg()[0];
  await fleet.destroy();
  const spread = (samples) => {
    const [elapsed, cpu] = ['elapsedMs', 'cpuMs'].map((field) => samples.map((sample) => sample[field]));
    return `${[median(elapsed), Math.max(...elapsed), median(cpu)].map(Math.round).join(' / ')} ms`;
  };
  return {
    'An agent asks, or stops asking': spread(times.asks),
    'The selected terminal prints': spread(times.prints),
    'A key moves the selection': spread(times.key),
    'A killed task shows as restarted': spread(times.exits),
    'A new spec is listed': spread(times.spec),
    'First picture': figure(firstMs, 'ms'),
    'CPU at rest, of one core': `${(100 * restShare).toFixed(2)}%`,
    Memory: figure(memoryMiB, 'MiB'),
    'Load average at the end': load.toFixed(1),
  };
}

/** `tenure top` on a terminal of 160 by 40, over agents that each have a terminal, under a supervisor. */
export async function measureTop(rounds) {
  const results = [];
  for (const size of SIZES) results.push(await measureOne(size, rounds));
  printTable(
    ['top: median / worst / its CPU', '100 agents', '1,000 agents'],
    Object.keys(results[0]).map((label) => [label, ...results.map((result) => result[label])]),
  );
}
