import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import * as v from 'valibot';
import { TenureError, tolerate } from '../base/errors.js';
import { findProgram } from './programs.js';
import { CGROUP_ROOT, scopeName, SLICE, sliceFolder } from './scopes.js';
import { newIndependentTag } from './tags.js';

const ENV = '/usr/bin/env';
const REMEMBER_MS = 10_000;
const PROBE_PATIENCE_MS = 20_000;
/** What systemd-run reads or sets. The program gets them as they were. */
const BORROWED_VARIABLES = ['XDG_RUNTIME_DIR', 'DBUS_SESSION_BUS_ADDRESS', 'INVOCATION_ID'];

/** How to ask this user's systemd for a scope. */
export const USER_MANAGER = v.object({
  systemdRun: v.string(),
  version: v.number(),
  runtimeFolder: v.string(),
});
export type UserManager = v.InferOutput<typeof USER_MANAGER>;

export interface ScopeRequest {
  name: string;
  /** Without one, systemd would log the whole command line. */
  description: string;
  properties?: string[];
}

let last: { manager: UserManager | null; untilMs: number } | undefined;

/** Null if scopes are turned off, or a trial shows that none can be had. */
export function findUserManager(): UserManager | null {
  const setting = process.env.TENURE_SCOPES || 'on';
  if (setting !== 'on' && setting !== 'off')
    throw new TenureError('usage', `TENURE_SCOPES is ${JSON.stringify(setting)}; set it to on or off.`);
  if (setting === 'off') return null;
  if (!last || performance.now() > last.untilMs)
    last = { manager: probe(), untilMs: performance.now() + REMEMBER_MS };
  return last.manager;
}

function probe(): UserManager | null {
  const uid = process.geteuid?.() ?? 0;
  // Not $XDG_RUNTIME_DIR, which cron lacks and su inherits from someone else.
  const runtimeFolder = `/run/user/${uid}`;
  const socket = tolerate(['ENOENT', 'EACCES'], () => fs.statSync(`${runtimeFolder}/systemd/private`));
  const systemdRun = socket && findProgram('systemd-run', `/usr/bin:/bin:${process.env.PATH ?? ''}`, '/');
  if (!systemdRun) return null;
  const output = ([file = '', ...words]: string[]): string =>
    spawnSync(file, words, { encoding: 'utf8', env: {}, timeout: PROBE_PATIENCE_MS }).stdout ?? '';
  const manager = {
    systemdRun,
    runtimeFolder,
    version: Number(/\d+/.exec(output([systemdRun, '--version']))?.[0] ?? 0),
  };

  // The trial shows that the scope is where scans will look, and that arguments pass unchanged.
  const name = scopeName(newIndependentTag());
  const script = `read -r pid <${sliceFolder(uid)}/${name}/cgroup.procs && test "$pid" = $$ && echo "$0"`;
  const argv = inScope(manager, { name, description: 'tenure trial' }, ['/bin/sh', '-c', script, '${A}'], {});
  return output(argv) === '${A}\n' ? manager : null;
}

/** A command that moves itself into a new scope, and then becomes `argv`, whose program must be an absolute path. */
export function inScope(
  { systemdRun, version, runtimeFolder }: UserManager,
  { name, description, properties = [] }: ScopeRequest,
  argv: string[],
  environment: Record<string, string | undefined>,
): string[] {
  const unsetAll = BORROWED_VARIABLES.flatMap((variable) => ['-u', variable]);
  // From 253 on, the kernel's killing one child for its memory would stop the whole scope.
  const settings = [...properties, 'TasksMax=infinity', ...(version >= 253 ? ['OOMPolicy=continue'] : [])];
  return [
    ...[ENV, ...unsetAll, `XDG_RUNTIME_DIR=${runtimeFolder}`],
    ...[systemdRun, '--user', '--scope', '--quiet', '--collect', `--slice=${SLICE}`, `--unit=${name}`],
    `--description=${description}`,
    ...(version >= 254 ? ['--expand-environment=no'] : []),
    ...settings.map((setting) => `--property=${setting}`),
    ...['--', ENV, ...unsetAll],
    ...BORROWED_VARIABLES.flatMap((variable) =>
      environment[variable] === undefined ? [] : `${variable}=${environment[variable]}`,
    ),
    ...argv,
  ];
}

export function ownCgroup(): string {
  const text = tolerate(['ENOENT'], () => fs.readFileSync('/proc/self/cgroup', 'utf8'));
  return CGROUP_ROOT + (/^0::(.*)$/m.exec(text ?? '')?.[1] ?? '');
}
