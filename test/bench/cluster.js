// Run by `npm run bench:cluster`, in the namespaces of the cluster's tests.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Nomad } from '../cluster/nomad.js';
import { commandOf, processesIn, until } from '../support/processes.js';
import { median } from './fleet.js';
import { figure, printTable } from './report.js';

const RUNNING = 20;
const DECLARED = 1000;
const LISTINGS = 5;
// Node has collected its start-up garbage by then.
const SETTLE_MS = 30_000;
const KINDS = {
  supervisor: /cluster-node supervise$/,
  keeper: /-keeper\.cjs /,
  "Nomad's helpers": /nomad (executor|logmon)/,
};

const nomad = await new Nomad().start();
const env = { ...nomad.settings, PATH: process.env.PATH, HOME: nomad.root };

async function tenure(...words) {
  const argv = [nomad.path('tenure/dist/tenure.cjs'), '--cluster', '--json', ...words];
  const run = promisify(execFile)(process.execPath, argv, { env, maxBuffer: 2 ** 28 });
  return JSON.parse((await run.catch((failure) => failure)).stdout);
}

function writeSpec(path, name, memory) {
  const command = JSON.stringify(`echo $$ > ${nomad.path('pids', name)}; exec sleep 100000`);
  fs.writeFileSync(
    path,
    `agent "${name}" { host "pool"; limits { memory "${memory}" }; command ${command} }\n`,
  );
}

async function timeListing(expected) {
  const times = [];
  for (let round = 0; round < LISTINGS; round += 1) {
    const startMs = performance.now();
    const { agents } = await tenure('ls');
    times.push(performance.now() - startMs);
    const running = agents.filter(({ actualState }) => actualState === 'running').length;
    if (agents.length !== expected || running !== RUNNING)
      throw new Error(`${running} of ${agents.length} run`);
  }
  return median(times);
}

function memoryOf(pattern) {
  const pids = processesIn(nomad.root).filter((pid) => pattern.test(commandOf(pid)));
  if (pids.length < RUNNING) throw new Error(`only ${pids.length} processes match ${pattern}`);
  const pss = (pid) => /^Pss:\s+(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1] / 1024;
  return pids.reduce((sum, pid) => sum + pss(pid), 0) / RUNNING;
}

try {
  for (const folder of ['pids', 'waiting']) fs.mkdirSync(nomad.path(folder));
  fs.chmodSync(nomad.path('pids'), 0o777);
  const starts = [];
  for (let index = 0; index < RUNNING; index += 1) {
    writeSpec(nomad.path('spec.kdl'), `run${index}`, '128MiB');
    const startMs = Date.now();
    const { status, message } = await tenure(
      'agent',
      'publish',
      '--spec',
      nomad.path('spec.kdl'),
      '--expect-absent',
    );
    if (status !== 'published') throw new Error(message);
    const report = await until(() =>
      fs.statSync(nomad.path('pids', `run${index}`), { throwIfNoEntry: false }),
    );
    starts.push(report.mtimeMs - startMs);
  }
  await delay(SETTLE_MS);
  const memory = Object.entries(KINDS).map(([kind, pattern]) => [kind, memoryOf(pattern)]);
  const few = await timeListing(RUNNING);

  for (let index = RUNNING; index < DECLARED; index += 1)
    writeSpec(nomad.path('waiting', `wait${index}.kdl`), `wait${index}`, '1TiB');
  const startMs = performance.now();
  await tenure('apply', nomad.path('waiting'), '--set', 'waiting');
  const applyMs = performance.now() - startMs;

  printTable(
    ['On one server and two clients', ''],
    [
      ['Publish until the task runs, median', figure(median(starts), 'ms')],
      ['The same, worst', figure(Math.max(...starts), 'ms')],
      ...memory.map(([kind, mebibytes]) => [`Memory for each agent: ${kind}`, figure(mebibytes, 'MiB')]),
      [
        'Memory for each agent, in all',
        figure(
          memory.reduce((sum, [, one]) => sum + one, 0),
          'MiB',
        ),
      ],
      [`\`ls\` with ${RUNNING} agents`, figure(few, 'ms')],
      [`\`apply\` of ${DECLARED - RUNNING} that wait for room`, figure(applyMs / 1000, 's')],
      [`\`ls\` with ${DECLARED} declared agents`, figure(await timeListing(DECLARED), 'ms')],
    ],
  );
} finally {
  await nomad.stop();
}
