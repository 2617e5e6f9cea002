import fs from 'node:fs';
import { agentDigits } from '../../src/platform/tags.js';
import { isAlive, signal, until } from './processes.js';
import { sandbox, task } from './sandbox.js';

export const RETIRED = 'retired #true';

/** A task that reports its pid once it ignores SIGTERM, and hangups too. */
export const stubborn = (kind, grace) =>
  task(kind, 'main', "trap '' TERM HUP; echo $$ >> main.pids; exec sleep 600", `stop-grace "${grace}"`);

/** pine runs one task, and no supervisor is left. */
export async function runningAgent(kind, node = task(kind), options = undefined) {
  const box = sandbox(options);
  box.declare('pine', node);
  await box.upOnce();
  return { box, pid: await box.pid('pine') };
}

/** pine is retired on a stamped host and has nothing running: unpublish would succeed. */
export async function retiredAgent(kind = 'exec') {
  const box = sandbox();
  const digest = box.declare('pine', task(kind), RETIRED);
  await box.upOnce();
  return { box, digest };
}

export async function kill(pid, name = 'SIGKILL') {
  signal(pid, name);
  await until(() => !isAlive(pid));
}

export const tagFor = (box, busId) => `7${agentDigits(box.catalog, busId)}123456`;

/** A process that carries an agent's digits and has no record. */
export async function startStray(box, busId) {
  const { pid } = box.spawn('prlimit', [`--locks=${tagFor(box, busId)}:`, 'sleep', '600']);
  await until(() => fs.readFileSync(`/proc/${pid}/comm`, 'utf8') === 'sleep\n');
  return pid;
}

export function editJson(path, changes) {
  fs.writeFileSync(path, JSON.stringify({ ...JSON.parse(fs.readFileSync(path, 'utf8')), ...changes }));
}

export function editText(path, from, to) {
  fs.writeFileSync(path, fs.readFileSync(path, 'utf8').replaceAll(from, to));
}

export const failure = (code, exit = 1) => ({ status: 'error', code, exit });

/** Makes a file look as if it was written before this machine started. */
export function ageToEarlierBoot(path) {
  editText(path, /"bootId": ?"[^"]+"/g, '"bootId":"earlier"');
  fs.utimesSync(path, 1, 1);
}
