import { spawn } from 'node:child_process';
import { tagged } from './prlimit.js';
import { newIndependentTag } from './tags.js';
import { ownCgroup } from './user-manager.js';

/**
 * Unless the user lingers, systemd ends all scopes once the last login has no process left. So one idle
 * process stays in the login for as long as the keeper runs, and scopes last wherever a plain process would.
 */
export function holdLoginOpenFor(pid: number): void {
  if (!/\/session-[^/]+\.scope$/.test(ownCgroup())) return;
  const argv = ['tail', `--pid=${pid}`, '--sleep-interval=10', '-f', '/dev/null'];
  const [file, ...words] = tagged(newIndependentTag(), argv);
  spawn(file, words, {
    detached: true,
    cwd: '/',
    stdio: 'ignore',
    env: { PATH: process.env.PATH },
  })
    // Without it, `doctor` still warns of the logout.
    .on('error', () => undefined)
    .unref();
}
