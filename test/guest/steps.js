// What scenes are made of.
import { USER } from './image.js';

export const HOME = `/home/${USER}`;
export const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

/** The shell line that declares an agent. Its task works in the home folder, and reports its pid to NAME.pids. */
export function declare(catalog, name, kind, script, ...nodes) {
  const argv = ['bash', '-c', `echo $$ >> ${name}.pids; ${script}`].map((word) =>
    JSON.stringify(word.replaceAll('$', () => '$$')),
  );
  const spec = `agent { workspace "~"; ${[...nodes, `${kind} main { argv ${argv.join(' ')} }`].join('; ')} }`;
  const seat = `${catalog}/agents/guest/${name}`;
  return `mkdir -p -m 700 ${catalog}; mkdir -p ${seat}; printf %s ${quote(spec)} > ${seat}/agent.kdl\n`;
}

export const pidsOf = async (guest, name) => (await guest.root(`cat ${HOME}/${name}.pids`)).split('\n');
export const started = (guest, name, count = 1) =>
  guest.until(`test "$(cat ${HOME}/${name}.pids | wc -l)" -ge ${count}`);
export const processes = (guest, pattern) => guest.root(`pgrep -fx ${quote(pattern)} || true`);
export const lives = async (guest, pid) => (await guest.root(`ps -o pid= -p ${pid} || true`)) !== '';

/** The JSON that a command prints, whatever its exit code. */
export async function tenure(guest, words, prefix = '') {
  const output = await guest.login(`${prefix} tenure --json ${words} 2>stderr || true`);
  if (!output)
    throw new Error(`tenure ${words} printed no result:\n${await guest.root(`cat ${HOME}/stderr`)}`);
  return JSON.parse(output);
}

/** The folder of the cgroup that the kernel has a process in. */
export const cgroupOf = (guest, pid) =>
  guest.root(`test -e /proc/${pid}; echo /sys/fs/cgroup$(cut -d: -f3 /proc/${pid}/cgroup)`);

export const SAVER =
  "trap 'sleep 3; echo saving && echo saved >> $0.saved; exit' TERM; while :; do sleep 1000 & wait; done";
