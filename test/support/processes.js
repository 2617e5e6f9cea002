// The tests' own view of processes. It shares no code with tenure, and knows nothing of tags or records.
import fs from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';

export function unlessGone(look) {
  try {
    return look();
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes(error.code)) return undefined;
    throw error;
  }
}

export function statOf(pid) {
  const text = unlessGone(() => fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
  if (!text) return undefined;
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  const [state, parent] = fields;
  const cpuTicks = +fields[11] + +fields[12];
  return { pid, state, parent: Number(parent), cpuTicks, threads: +fields[17], startTicks: +fields[19] };
}

/** A killed Node shows as a zombie while its other threads still hold its sockets, and tenure counts it until they end. */
export function isAlive(pid) {
  const { state = 'X', threads } = statOf(pid) ?? {};
  return state === 'Z' ? threads > 1 : state !== 'X';
}

export function commandOf(pid) {
  return unlessGone(() => fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim()) ?? '';
}

export function signal(pid, name) {
  unlessGone(() => process.kill(pid, name));
}

/** All that is started for a scratch folder has its working folder there, whatever else it hides. */
export function processesIn(folder) {
  return fs
    .readdirSync('/proc')
    .map(Number)
    .filter((pid) => {
      if (!(pid > 0) || pid === process.pid) return false;
      try {
        return `${fs.readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${folder}/`);
      } catch (error) {
        if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(error.code)) return false;
        throw error;
      }
    });
}

/** Those, and any that has left the folder but still has the home in it, as a daemon would. */
export function processesOfHome(folder) {
  const hasHome = (pid) =>
    unlessGone(() => fs.readFileSync(`/proc/${pid}/environ`, 'utf8'))
      ?.split('\0')
      .includes(`HOME=${folder}/home`);
  const all = fs
    .readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && pid !== process.pid);
  return [...new Set([...processesIn(folder), ...all.filter(hasHome)])];
}

/** The TCP ports on which a process listens. */
export function listeningPorts(pid) {
  const open = (unlessGone(() => fs.readdirSync(`/proc/${pid}/fd`)) ?? []).map((fd) =>
    unlessGone(() => fs.readlinkSync(`/proc/${pid}/fd/${fd}`)),
  );
  return ['tcp', 'tcp6']
    .flatMap((table) =>
      (unlessGone(() => fs.readFileSync(`/proc/${pid}/net/${table}`, 'utf8')) ?? '').split('\n'),
    )
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === '0A' && open.includes(`socket:[${fields[9]}]`))
    .map(([, address]) => parseInt(address.split(':')[1], 16));
}

/** Waits until `look` gives something truthy, and gives that. The limit only ends a test that would hang. */
export async function until(look, what = look.toString(), limitMs = 90_000) {
  const deadline = Date.now() + limitMs;
  for (let pauseMs = 5; ; pauseMs = Math.min(100, pauseMs * 1.5)) {
    const found = await look();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await delay(pauseMs);
  }
}

export async function endProcessesIn(folder) {
  // A keeper that is still starting has not moved into its catalog yet, but names it. So does the supervisor of `new`.
  const signs = [`-keeper.cjs ${folder}/`, `tenure.cjs up --catalog=${folder}/`];
  const starting = () =>
    fs
      .readdirSync('/proc')
      .map(Number)
      .filter((pid) => pid > 0 && signs.some((sign) => commandOf(pid).includes(sign)));
  let quietLooks = 0;
  await until(() => {
    const pids = [...processesIn(folder), ...starting()];
    for (const pid of pids) signal(pid, 'SIGKILL');
    quietLooks = pids.length === 0 ? quietLooks + 1 : 0;
    return quietLooks === 2;
  }, `the processes in ${folder} to end`);
}

/** A task notes its pid before it calls exec, and in the middle of that call its environment reads as empty. */
export function environOf(pid) {
  return until(() => fs.readFileSync(`/proc/${pid}/environ`, 'utf8'));
}
