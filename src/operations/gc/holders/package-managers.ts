import { basename } from 'node:path';
import { TenureError } from '../../../base/errors.js';
import { describeHiding, hidingOption } from '../../../platform/hiding.js';
import { readArgv } from '../../../platform/invocation.js';
import { listPids, type ProcessId, readStat } from '../../../platform/proc.js';

const PROGRAMS = {
  npm: /^np[mx](-cli\.js)?$/,
  pnpm: /^pnp[mx](\.[cm]?js)?$/,
  uv: /^uvx?$/,
  pip: /^(pipx?[\d.]*|__pip-runner__\.py)$/,
  cargo: /^cargo(-.+)?$/,
};
const INTERPRETER = /^(node(js)?|corepack|(python|pypy)[\d.]*|(ba|da)?sh)$/;

export type ManagerName = keyof typeof PROGRAMS;

export interface ManagerProcess extends ProcessId {
  manager: ManagerName;
}

/** The package managers that run now, anyone's. One that started this process only waits for it. */
export function findPackageManagers(): ManagerProcess[] {
  const hiding = hidingOption();
  if (hiding)
    throw new TenureError('io', `${describeHiding(hiding)}, so a package manager may be running unseen`);
  const waiting = new Set<number>();
  for (let pid = process.pid; pid > 0 && !waiting.has(pid); pid = readStat(pid)?.parent ?? 0)
    waiting.add(pid);
  return listPids().flatMap((pid) => {
    const stat = waiting.has(pid) ? undefined : readStat(pid);
    const manager = stat && !stat.isDead ? managerOf(stat.name, readArgv(pid) ?? []) : undefined;
    return stat && manager ? { pid, startTicks: stat.startTicks, manager } : [];
  });
}

function managerOf(name: string, [program = '', ...args]: string[]): ManagerName | undefined {
  // npm puts its whole command, such as "npm install", in place of its name.
  const words = [name, program, program.split(' ')[0] ?? ''].map((word) => basename(word));
  // Options may come before a script or module, with values of their own, so any word may be it.
  if (INTERPRETER.test(basename(program)) && !args.includes('-c'))
    words.push(...args.map((word) => basename(word.replace(/^-[A-Za-z]*m(?=pip)|\/__main__\.py$/, ''))));
  return (Object.keys(PROGRAMS) as ManagerName[]).find((manager) =>
    words.some((word) => PROGRAMS[manager].test(word)),
  );
}

/** Notes the package managers that run now. The returned function names the first new one that it ever saw. */
export function watchPackageManagers(): () => ManagerProcess | undefined {
  const keyOf = ({ pid, startTicks }: ProcessId): string => `${pid} ${startTicks}`;
  const baseline = new Set(findPackageManagers().map(keyOf));
  let newcomer: ManagerProcess | undefined;
  return () => (newcomer ??= findPackageManagers().find((one) => !baseline.has(keyOf(one))));
}
