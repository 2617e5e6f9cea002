import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { bestEffort, TenureError } from '../../base/errors.js';
import { orAborted, sleep } from '../../base/time.js';
import type { Variables } from '../../catalog/site.js';
import { tagged } from '../../platform/prlimit.js';
import { findProgram } from '../../platform/programs.js';
import { scopeName, SLICE } from '../../platform/scopes.js';
import { newIndependentTag, readTag } from '../../platform/tags.js';
import { NO_TRACE, readTrace, setOwnTrace } from '../../platform/traces.js';
import { findUserManager, inScope, ownCgroup } from '../../platform/user-manager.js';
import { INTERNAL, list, listener, operand, required, toggle, type Values } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';

export interface Detached {
  status: 'started' | 'exited';
  pid: number;
  /** As a shell would give it: 128 plus the number of a fatal signal. Null while it runs. */
  exitCode: number | null;
}

const INPUT = {
  argv: required(list(operand('-- COMMAND...', 'The program and its arguments'))),
  background: toggle('Return at once, and discard its output'),
  keepStdoutClean: toggle('Send its standard output to standard error', INTERNAL),
};

function spawnTagged(
  tag: string,
  { argv, background, keepStdoutClean }: Values<typeof INPUT>,
  env: Variables,
): ChildProcess {
  const [program] = argv;
  if (program === undefined) throw new TenureError('usage', 'Name the command to run.');
  if (findProgram(program, env.PATH, process.cwd()) === undefined)
    throw new TenureError('not-found', `${program} was not found, or is not executable.`);
  const command = tagged(tag, [...argv]);
  const manager = ownCgroup().includes(`/${SLICE}/`) && findUserManager();
  const scope = { name: scopeName(tag), description: 'tenure detach' };
  const [file = '', ...words] = manager ? inScope(manager, scope, command, env) : command;
  // With the caller's trace, what it starts through sudo would be taken for the agent's.
  const trace = readTrace('self');
  if (trace) bestEffort(() => setOwnTrace(NO_TRACE));
  try {
    return spawn(file, words, {
      env,
      detached: true,
      stdio: background ? 'ignore' : [0, keepStdoutClean ? 2 : 1, 2],
    });
  } finally {
    if (trace) bestEffort(() => setOwnTrace(trace));
  }
}

export default defineOperation({
  summary: 'Run a command that belongs to no agent, such as a shared daemon',
  effect: 'writes',
  onCluster: 'local-only',
  input: INPUT,
  events: { onStart: listener<[pid: number]>("Told the command's pid") },

  /** Runs a command in a session and under a tag of its own, so that it outlives the calling agent, and an abort too. */
  async run(input, { environment, signal, events }): Promise<Detached> {
    const tag = newIndependentTag();
    const child = spawnTagged(tag, input, environment);
    const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
    try {
      const { pid } = child;
      if (pid === undefined) throw (await once(child, 'error'))[0];
      events.onStart?.(pid);
      // Until prlimit has run, the child still carries the caller's tag.
      while (input.background && isRunning() && readTag(pid) !== tag) await sleep(1, signal);
      if (input.background && isRunning()) return { status: 'started', pid, exitCode: null };
      if (isRunning()) await orAborted(once(child, 'exit'), signal);
      const { exitCode, signalCode } = child;
      return {
        status: 'exited',
        pid,
        exitCode: exitCode ?? 128 + (signalCode ? constants.signals[signalCode] : 0),
      };
    } finally {
      child.unref();
    }
  },
});
