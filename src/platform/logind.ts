import fs from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { ifPresent } from '../base/errors.js';
import { listFolder } from '../base/files.js';
import { readProcessFile } from './proc.js';

export const LINGER_COMMAND = 'loginctl enable-linger';

export interface LoginSettings {
  user: string;
  /** logind ends a session's processes when its user logs out. */
  killsSessions: boolean;
  /** The user's own services keep running with nobody logged in. */
  lingers: boolean;
}

export type LogoutRisk = 'session' | 'no-linger';

/** What will end a process in this control group (the text of /proc/<pid>/cgroup) at logout. */
export function logoutRisk(cgroup: string, settings: () => LoginSettings): LogoutRisk | undefined {
  if (/\/session-[^/\n]+\.scope/.test(cgroup)) return settings().killsSessions ? 'session' : undefined;
  return /\/user@\d+\.service/.test(cgroup) && !settings().lingers ? 'no-linger' : undefined;
}

export function logoutRiskOf(pid: number): LogoutRisk | undefined {
  return logoutRisk(readProcessFile(pid, 'cgroup') ?? '', readLoginSettings);
}

export function readLoginSettings(root = '/', user = userInfo().username): LoginSettings {
  const folders = ['usr/lib/systemd', 'run/systemd', 'etc/systemd'].map((folder) => join(root, folder));
  const dropIns = new Map(
    folders.flatMap((folder) =>
      listFolder(join(folder, 'logind.conf.d')).map(
        (name) => [name, join(folder, 'logind.conf.d', name)] as const,
      ),
    ),
  );
  const files = [
    ...folders.map((folder) => join(folder, 'logind.conf')),
    ...[...dropIns.keys()]
      .filter((name) => name.endsWith('.conf'))
      .sort()
      .map((name) => dropIns.get(name) ?? ''),
  ];
  const text = files.map((file) => ifPresent(() => fs.readFileSync(file, 'utf8')) ?? '').join('\n');
  const lastValue = (start: string): string | undefined =>
    [...text.matchAll(new RegExp(`^[ \\t]*${start}[ \\t]*=(.*)$`, 'gm'))].at(-1)?.[1]?.trim();
  const names = (key: string, fallback: string): string[] =>
    (lastValue(key) ?? fallback).split(/\s+/).filter(Boolean);

  // The commented-out line shows the default that the distribution compiled in.
  const killsAll = /^(yes|true|on|1)$/i.test(
    lastValue('KillUserProcesses') ?? lastValue('#KillUserProcesses') ?? 'yes',
  );
  const only = names('KillOnlyUsers', '');
  return {
    user,
    killsSessions:
      !names('KillExcludeUsers', 'root').includes(user) && (only.length > 0 ? only.includes(user) : killsAll),
    lingers: listFolder(join(root, 'var/lib/systemd/linger')).includes(user),
  };
}
