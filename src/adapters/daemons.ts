import fs from 'node:fs';
import { tolerate } from '../base/errors.js';
import { readEnvironment } from '../platform/invocation.js';
import type { ProcessId } from '../platform/proc.js';
import type { ProcessEntry, ProcessTable } from '../platform/table.js';
import type { Adapter, Call } from './adapter.js';
import { adapterNamed } from './adapters.js';
import { commandOfProcess } from './commands.js';

/** The daemon of one program for one of its home folders. Null stands for any home. */
export interface DaemonUse {
  program: string;
  home: string | null;
}

export interface Daemon extends ProcessId {
  program: string;
}

export function daemonUsedBy(adapter: Adapter, call: Call): { program: string; home: string } | null {
  return adapter.usesDaemon(call) ? { program: adapter.name, home: adapter.home(call.environment) } : null;
}

/** Undefined unless this is a process of a coding agent that can be read. */
function callOf({ pid, name }: ProcessEntry): (Call & { adapter: Adapter }) | undefined {
  const { argv, isScript } = commandOfProcess(pid);
  const adapter = adapterNamed(argv[0] ?? '') ?? (isScript ? undefined : adapterNamed(name));
  const environment = adapter && readEnvironment(pid);
  return adapter && environment && { adapter, environment, args: argv.slice(1) };
}

/** The daemons that these processes may hand work to, as when someone starts `codex` in an agent's shell. Oldest first. */
export function daemonsUsedBy(processes: ProcessEntry[]): DaemonUse[] {
  const agentTrees = new Set<number>();
  return processes.flatMap((entry) => {
    // Coding agents run helpers under their own name, with arguments that are no public interface.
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
