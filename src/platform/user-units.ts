import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { TenureError } from '../base/errors.js';
import { readProcessFile } from './proc.js';

/** Where this user's systemd looks for the unit. */
export function unitPath(unit: string): string {
  const configured = process.env.XDG_CONFIG_HOME;
  const configHome = configured && isAbsolute(configured) ? configured : join(homedir(), '.config');
  return join(configHome, 'systemd/user', unit);
}

export function runsInUnit(pid: number, unit: string): boolean {
  return readProcessFile(pid, 'cgroup')?.includes(`/${unit}\n`) ?? false;
}

/* `sofar` tells what has been done, for the message of a failure. */

export async function startUnit(unit: string, sofar: string, signal: AbortSignal): Promise<void> {
  await reloadUnits(sofar, signal);
  await systemctl(sofar, signal, 'enable', unit);
  await systemctl(sofar, signal, 'restart', unit);
}

export function stopUnit(unit: string, sofar: string, signal: AbortSignal): Promise<void> {
  return systemctl(sofar, signal, 'disable', '--now', unit);
}

export function reloadUnits(sofar: string, signal: AbortSignal): Promise<void> {
  return systemctl(sofar, signal, 'daemon-reload');
}

async function systemctl(sofar: string, signal: AbortSignal, ...words: string[]): Promise<void> {
  const { execa } = await import('execa');
  const { failed, stderr, code } = await execa('systemctl', ['--user', ...words], {
    reject: false,
    cancelSignal: signal,
  });
  if (!failed) return;
  if (signal.aborted) throw new TenureError('aborted', `${sofar}, and then the call was aborted.`);
  const cause = stderr || code || 'no message';
  throw new TenureError(
    'io',
    `${sofar}, but systemctl --user ${words.join(' ')} failed: ${cause}. To skip systemctl: --file-only`,
  );
}
