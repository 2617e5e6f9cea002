// What agents cost awake and asleep, and what a wake costs, on the real Claude Code and Codex.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import xterm from '@xterm/headless';
import { spawn } from 'node-pty';
import { processesIn, unlessGone, until } from '../support/processes.js';
import { findOnPath, median } from './fleet.js';
import { RealFleet } from './real-fleet.js';
import { figure, printTable, verdict } from './report.js';

const PROGRAMS = ['claude', 'codex'];
const [AGENTS, AWAKE] = [20, 4];
const MEASURES = [
  ['Anonymous memory', 'MiB', (fleet, pids) => fleet.memoryMiB(pids, 'Pss_Anon')],
  // The programs' own files are in memory once, however many agents run, and Linux drops them when it needs the room.
  ["With the programs' files", 'MiB', (fleet, pids) => fleet.memoryMiB(pids, 'Pss')],
  ['CPU in 30 idle seconds', 'ms', (_, pids, cpuBeforeMs) => wholeCpuMs(pids) - cpuBeforeMs],
];
const MEMORY_TARGET = 0.3;
const WAKE_TARGET_MS = 200;
const WAKES_A_ROUND = 3;
// Node and both programs give back memory for some time after they have started.
const SETTLE_MS = 60_000;
const IDLE_MS = 30_000;
const BETWEEN_WAKES_MS = 500;

const agents = Array.from({ length: AGENTS }, (_, index) => ({
  name: `a${index}`,
  program: PROGRAMS[index % 2],
}));
const flagsOf = (program) => (program === 'codex' ? ['--no-daemon'] : []);

/** In steps of 10 ms, but with the threads and children that have ended. */
function wholeCpuMs(pids) {
  const ticks = pids.flatMap(
    (pid) =>
      unlessGone(() => fs.readFileSync(`/proc/${pid}/stat`, 'utf8'))
        ?.split(') ')
        .at(-1)
        .split(' ')
        .slice(11, 15) ?? [],
  );
  return 10 * ticks.reduce((sum, count) => sum + Number(count), 0);
}

/** For each measure: that of all processes, and that of tenure's own. */
async function costAtRest(fleet) {
  await delay(SETTLE_MS - IDLE_MS);
  const groups = [processesIn(fleet.folder), fleet.ownProcesses()];
  const cpuBeforeMs = groups.map(wholeCpuMs);
  await delay(IDLE_MS);
  return MEASURES.map(([, , read]) => groups.map((pids, index) => read(fleet, pids, cpuBeforeMs[index])));
}

async function underTenure(fleet) {
  fleet.spawn(fleet.startCommand);
  for (const { name, program } of agents) {
    fleet.declareAgent(name, program);
    await until(() => fs.existsSync(`${fleet.env.CATALOG}/.tenure/hosts/bench/tasks/bench.${name}`));
    await fleet.time(fleet.tenure('prompt', name, 'hello', '--wait'));
  }
  const awake = await costAtRest(fleet);
  for (const { name } of agents.slice(AWAKE)) await fleet.time(fleet.tenure('sleep', name));
  return { awake, asleep: await costAtRest(fleet) };
}

async function underTmux(fleet) {
  const options = { cwd: fleet.repo, env: fleet.env, encoding: 'utf8' };
  const tmux = (...args) => execFileSync('tmux', ['-u', '-S', `${fleet.folder}/socket`, ...args], options);
  for (const { name, program } of agents) {
    tmux('new-session', '-d', '-x', '80', '-y', '24', '-s', name, program, ...flagsOf(program), 'hello');
    await until(
      () => tmux('capture-pane', '-p', '-t', `${name}:`).includes('echo hello'),
      `${name} to answer`,
    );
  }
  const cost = await costAtRest(fleet);
  tmux('kill-server');
  return cost;
}

/** The program on a bare terminal, which types the prompt as soon as the program says that it is ready. */
async function timeOwnResume(fleet, program, id, prompt) {
  const screen = new xterm.Terminal({ cols: 80, rows: 24, allowProposedApi: true });
  const shows = () =>
    [...Array(screen.buffer.active.length).keys()].some((row) =>
      screen.buffer.active.getLine(row).translateToString().includes(prompt),
    );
  const args = program === 'codex' ? [...flagsOf(program), 'resume', id] : ['--resume', id];
  let [pty, step] = [undefined, 'starting'];
  screen.onData((reply) => pty.write(reply));
  screen.parser.registerOscHandler(7501, (report) => {
    if (report === '?') pty.write('\x1b]7501;?\x1b\\');
    else if (step === 'starting' && /state=(idle|done)/.test(report)) {
      step = 'typed';
      pty.write(`\x1b[200~${prompt}\x1b[201~`);
    }
    return true;
  });
  const submit = () => step === 'typed' && shows() && ((step = 'submitted'), pty.write('\r'));
  const ms = await fleet.timeUntilPrompted(prompt, () => {
    pty = spawn(program, args, { cwd: fleet.repo, env: fleet.env, name: 'xterm-256color' });
    pty.onData((data) => screen.write(data, submit));
  });
  await delay(BETWEEN_WAKES_MS);
  await new Promise((resolve) => (pty.onExit(resolve), process.kill(-pty.pid, 'SIGTERM')));
  return ms;
}

async function timeWakes(fleet, rounds, { name, program }) {
  const { id } = JSON.parse(
    fs.readFileSync(`${fleet.env.CATALOG}/.tenure/hosts/bench/conversations/${name}/agent/conversation.json`),
  );
  const [woken, own, awake] = [[], [], []];
  const timePrompt = (text) =>
    fleet.timeUntilPrompted(text, () => fleet.time(fleet.tenure('prompt', name, text, '--wait')));
  for (let count = 0; count < rounds * WAKES_A_ROUND; count += 1) {
    await delay(BETWEEN_WAKES_MS);
    own.push(await timeOwnResume(fleet, program, id, `own ${count}.`));
    await delay(BETWEEN_WAKES_MS);
    woken.push(await timePrompt(`woken ${count}.`));
    await delay(BETWEEN_WAKES_MS);
    awake.push(await timePrompt(`awake ${count}.`));
    await fleet.time(fleet.tenure('sleep', name));
  }
  const added = median(woken) - median(own);
  const times = [median(own), median(woken), added, median(awake)].map((ms) => figure(ms, 'ms'));
  return [program, ...times, `${WAKE_TARGET_MS} ms`, added <= WAKE_TARGET_MS ? 'met' : 'MISSED'];
}

const fleet = await RealFleet.open();
try {
  const tenure = await underTenure(fleet);
  const wakes = [];
  for (const agent of agents.slice(-PROGRAMS.length))
    wakes.push(await timeWakes(fleet, Number(process.argv[2]), agent));
  await fleet.endProcesses();
  const tmux = findOnPath('tmux') && (await underTmux(fleet));
  for (const [heading, costs, target] of [
    [`${AGENTS} agents, all awake`, tenure.awake],
    [`${AGENTS} agents, ${AGENTS - AWAKE} asleep`, tenure.asleep, MEMORY_TARGET],
  ])
    printTable(
      [heading, 'tenure', 'of that, its processes', 'tmux', 'tenure / tmux', 'target', ''],
      MEASURES.map(([name, unit], index) => {
        const [[all, own], peer] = [costs[index], tmux?.[index][0]];
        const figures = [all, own, peer].map((value) => figure(value, unit));
        return [name, ...figures, ...verdict(all, peer, unit === 'MiB' ? target : undefined)];
      }),
    );
  printTable(['Until the model has a prompt', 'own resume', 'woken', 'added', 'awake', 'target', ''], wakes);
} finally {
  await fleet.destroy();
}
