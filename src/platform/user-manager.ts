import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { TenureError, tolerate } from '../base/errors.js';
import { listFolder } from '../base/files.js';
import { findProgram } from './programs.js';
import { CGROUP_ROOT, scopeName, SLICE, sliceFolder } from './scopes.js';
import { newIndependentTag } from './tags.js';

export const SYSTEMD_RUN = 'systemd-run';
const ENV = '/usr/bin/env';
const PROBE_PATIENCE_MS = 20_000;
const ANSWER_PATIENCE_MS = 2000;
/** What systemd-run reads or sets. The program gets them as they were. */
const BORROWED_VARIABLES = ['XDG_RUNTIME_DIR', 'DBUS_SESSION_BUS_ADDRESS', 'INVOCATION_ID'];

// Else the kernel's killing one child for its memory stops the whole scope.
const SURVIVE_OOM = '--property=OOMPolicy=continue';
/** From the newest systemd to the oldest. Distributions take features back, so a version number would not tell. */
const FLAG_SETS = [[SURVIVE_OOM, '--expand-environment=no'], [SURVIVE_OOM], []];

/** How to ask this user's systemd for a scope. */
export const USER_MANAGER = v.object({
  systemdRun: v.string(),
  /** The optional flags that its release takes. */
  flags: v.array(v.string()),
  runtimeFolder: v.string(),
});
export type UserManager = v.InferOutput<typeof USER_MANAGER>;

export interface ScopeRequest {
  name: string;
  /** Without one, systemd would log the whole command line. */
  description: string;
  properties?: string[];
  slice?: string | undefined;
}

/** Null if scopes are turned off, or a trial shows that none can be had. */
export function findUserManager(): UserManager | null {
  const setting = process.env.TENURE_SCOPES || 'on';
  if (setting !== 'on' && setting !== 'off')
    throw new TenureError('usage', `TENURE_SCOPES is ${JSON.stringify(setting)}; set it to on or off.`);
  return setting === 'on' ? probe() : null;
}

function probe(): UserManager | null {
  const uid = process.geteuid?.() ?? 0;
  // Not $XDG_RUNTIME_DIR, which cron lacks and su inherits from someone else.
  const runtimeFolder = `/run/user/${uid}`;
  const socket = tolerate(['ENOENT', 'EACCES'], () => fs.statSync(`${runtimeFolder}/systemd/private`));
  const systemdRun = socket && findProgram(SYSTEMD_RUN, `/usr/bin:/bin:${process.env.PATH ?? ''}`, '/');
  if (!systemdRun || !outlastsThisProcess(uid)) return null;
  return (
    FLAG_SETS.map((flags) => ({ systemdRun, runtimeFolder, flags })).find((manager) =>
      passesTrial(manager, uid),
    ) ?? null
  );
}

/** Whether a scope is where scans will look for it, and arguments pass unchanged. */
function passesTrial(manager: UserManager, uid: number): boolean {
  const name = scopeName(newIndependentTag());
  const script = `read -r pid <${sliceFolder(uid)}/${name}/cgroup.procs && test "$pid" = $$ && echo "$0"`;
  const [file = '', ...words] = inScope(
    manager,
    { name, description: 'tenure trial' },
    ['/bin/sh', '-c', script, '${A}'],
    {},
  );
  return (
    spawnSync(file, words, { encoding: 'utf8', env: {}, timeout: PROBE_PATIENCE_MS }).stdout === '${A}\n'
  );
}

/** Under cron or a system service, the manager may be there only because the user happens to be logged in. */
function outlastsThisProcess(uid: number): boolean {
  const lingers = (): boolean => listFolder('/var/lib/systemd/linger').includes(userInfo().username);
  return ownCgroup().includes(`/user-${uid}.slice/`) || lingers();
}

/** A command that moves itself into a new scope, and then becomes `argv`, whose program must be an absolute path. */
export function inScope(
  { systemdRun, flags, runtimeFolder }: UserManager,
  { name, description, properties = [], slice = SLICE }: ScopeRequest,
  argv: string[],
  environment: Record<string, string | undefined>,
): string[] {
  const unsetAll = BORROWED_VARIABLES.flatMap((variable) => ['-u', variable]);
  return [
    ...[ENV, ...unsetAll, `XDG_RUNTIME_DIR=${runtimeFolder}`],
    ...[systemdRun, '--user', '--scope', '--quiet', '--collect', `--slice=${slice}`, `--unit=${name}`],
    `--description=${description}`,
    ...flags,
    ...[...properties, 'TasksMax=infinity'].map((setting) => `--property=${setting}`),
    ...['--', ENV, ...unsetAll],
    ...BORROWED_VARIABLES.flatMap((variable) =>
      environment[variable] === undefined ? [] : `${variable}=${environment[variable]}`,
    ),
    ...argv,
  ];
}

export function isBootedWithSystemd(): boolean {
  return fs.statSync('/run/systemd/system', { throwIfNoEntry: false }) !== undefined;
}

export function systemctlOf({ systemdRun }: UserManager): string {
  return join(dirname(systemdRun), 'systemctl');
}

/** Whether the machine or the login is ending. */
export function isManagerStopping(manager: UserManager): boolean {
  const { stdout } = spawnSync(systemctlOf(manager), ['--user', 'is-system-running'], {
    env: { XDG_RUNTIME_DIR: manager.runtimeFolder },
    encoding: 'utf8',
    timeout: ANSWER_PATIENCE_MS,
  });
  return stdout === 'stopping\n';
}

export function ownCgroup(): string {
  const text = tolerate(['ENOENT'], () => fs.readFileSync('/proc/self/cgroup', 'utf8'));
  return CGROUP_ROOT + (/^0::(.*)$/m.exec(text ?? '')?.[1] ?? '');
}
