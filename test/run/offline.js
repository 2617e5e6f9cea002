import { spawnSync } from 'node:child_process';

/**
 * Runs a program in a network namespace that has nothing but loopback. It has a pid namespace too, so that no daemon
 * outlives the run; the shell stays as its init, and reaps. `asUser` says who a caller other than root is in there.
 */
export function runOffline(argv, { setUp = '', asUser = ['--map-root-user'], ...options } = {}) {
  const namespaces = ['--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
  const script = `PATH="$PATH:/usr/sbin:/sbin" ip link set lo up || exit\n${setUp}\n"$@"; exit $?`;
  const user = process.getuid() === 0 ? [] : asUser;
  return spawnSync('unshare', [...namespaces, ...user, 'sh', '-c', script, 'sh', ...argv], options);
}

/** Ends this process as the program ended. */
export function exitLike({ status, error }) {
  if (error) throw error;
  process.exitCode = status ?? 1;
}
