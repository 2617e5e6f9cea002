import fs from 'node:fs';
import { basename } from 'node:path';
import { tolerate } from '../base/errors.js';
import { readArgv, readEnvironment } from '../platform/invocation.js';
import type { ProcessId } from '../platform/proc.js';
import { type ProcessEntry, ProcessTable } from '../platform/table.js';
import type { AdapterName, Task } from '../spec/types.js';
import type { Adapter, Call, Elsewhere } from './adapter.js';
import { adapterNamed } from './adapters.js';
import { type AgentCall, isolated, recogniseTask } from './recognise.js';

/** The daemon of one program for one of its home folders. Null stands for any home. */
export interface DaemonUse {
  program: AdapterName;
  home: string | null;
}

export interface Daemon extends ProcessId {
  program: AdapterName;
}

export function daemonUsedBy(adapter: Adapter, call: Call): { program: AdapterName; home: string } | null {
  return adapter.worksElsewhere(call) === 'daemon'
    ? { program: adapter.name, home: adapter.home(call.environment) }
    : null;
}

/** Whether a task's work may run in a shared daemon, as far as its spec alone tells. */
export function elsewhereBySpec(task: Task): { call: AgentCall; where: Elsewhere } | undefined {
  const call = recogniseTask(task);
  const where = call?.adapter.worksElsewhere(isolated(call, new Map(task.env)));
  return call && where === 'daemon' ? { call, where } : undefined;
}

/** Undefined unless this is a process of a coding agent that can be read. */
function callOf({ pid, name }: ProcessEntry): (Call & { adapter: Adapter }) | undefined {
  const argv = readArgv(pid) ?? [];
  // A script has its interpreter's name in argv, and a program that sets its title has all its words in the first.
  const words = argv.length === 1 ? (argv[0] ?? '').split(' ') : argv;
  const at = /^(node|(ba|da)?sh)$/.test(basename(words[0] ?? '')) ? 1 : 0;
  const adapter = adapterNamed(words[at] ?? '') ?? (at === 0 ? adapterNamed(name) : undefined);
  const environment = adapter && readEnvironment(pid);
  return adapter && environment && { adapter, environment, args: words.slice(at + 1) };
}

/** The daemons that these processes may hand work to, as when someone starts `codex` in an agent's shell. Oldest first. */
export function daemonsUsedBy(processes: ProcessEntry[]): DaemonUse[] {
  const agentTrees = new Set<number>();
  return processes.flatMap((entry) => {
    // Both programs run helpers under their own name, with arguments that are no public interface.
    const isHelper = agentTrees.has(entry.parent);
    const call = isHelper ? undefined : callOf(entry);
    if (isHelper || call) agentTrees.add(entry.pid);
    return (call && daemonUsedBy(call.adapter, call)) ?? [];
  });
}

/** The live daemons that fit any of `uses`. */
export function findDaemons(uses: DaemonUse[], table: ProcessTable): Daemon[] {
  if (uses.length === 0) return [];
  return [...table.byPid.values()].flatMap((entry) => {
    const call = callOf(entry);
    if (!call?.adapter.isDaemon(call.args)) return [];
    const program = call.adapter.name;
    const served = realPathOf(call.adapter.home(call.environment));
    const fits = uses.some(
      ({ home, ...use }) => use.program === program && (home === null || realPathOf(home) === served),
    );
    return fits ? { program, pid: entry.pid, startTicks: entry.startTicks } : [];
  });
}

function realPathOf(path: string): string {
  return tolerate(['ENOENT', 'ENOTDIR', 'EACCES'], () => fs.realpathSync.native(path)) ?? path;
}
