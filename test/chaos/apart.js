import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';

const UNSHARE = ['unshare', process.geteuid() === 0 ? '-m' : '-rm'];

/**
 * Starts this script again in a session of its own, where a terminal's hangup reaches no paused process, and if
 * possible in a mount namespace of its own. It returns only there, and says whether it may mount.
 */
export async function runApart() {
  if (process.env.CHAOS_APART) {
    process.stdout.on('error', () => undefined);
    return process.env.CHAOS_APART === 'mounts';
  }
  const canMount = spawnSync(UNSHARE[0], [UNSHARE[1], 'mount', '--bind', '/tmp', '/tmp']).status === 0;
  const [file, ...words] = [...(canMount ? UNSHARE : []), ...process.argv];
  const env = { ...process.env, CHAOS_APART: canMount ? 'mounts' : 'session' };
  const child = spawn(file, words, { env, detached: true, stdio: ['ignore', 'inherit', 'inherit'] });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
  process.exit((await once(child, 'exit'))[0] ?? 1);
}
