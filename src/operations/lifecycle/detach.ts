import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { bestEffort, TenureError } from '../../base/errors.js';
import { asResult, type Failure } from '../../base/result.js';
import { sleep } from '../../base/time.js';
import { tagged } from '../../platform/prlimit.js';
import { findProgram } from '../../platform/programs.js';
import { scopeName, SLICE } from '../../platform/scopes.js';
import { newIndependentTag, readTag } from '../../platform/tags.js';
import { NO_TRACE, readTrace, setOwnTrace } from '../../platform/traces.js';
import { findUserManager, inScope, ownCgroup } from '../../platform/user-manager.js';
import { list, operand, required, toggle } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';

export interface Detached {
  schema: 'tenure.detach.v1';
  status: 'started' | 'exited';
  pid: number;
  /** As a shell would give it: 128 plus the number of a fatal signal. Null while it runs. */
  exitCode: number | null;
}

export type DetachResult = Detached | Failure<'tenure.detach.v1'>;

/** Runs a command in a session and under a tag of its own, so that it outlives the calling agent. */
export function detach(
  argv: string[],
  options: { background: boolean; keepStdoutClean: boolean },
): Promise<DetachResult> {
  return asResult('tenure.detach.v1', async () => {
    const [program = ''] = argv;
    if (findProgram(program, process.env.PATH, process.cwd()) === undefined)
      throw new TenureError('not-found', `${program} was not found, or is not executable.`);
    const tag = newIndependentTag();
    const command = tagged(tag, argv);
    const manager = ownCgroup().includes(`/${SLICE}/`) && findUserManager();
    const scope = { name: scopeName(tag), description: 'tenure detach' };
    const [file = '', ...words] = manager ? inScope(manager, scope, command, process.env) : command;
    // With the caller's trace, what it starts through sudo would be taken for the agent's.
    if (readTrace('self')) bestEffort(() => setOwnTrace(NO_TRACE));
    const child = spawn(file, words, {
      detached: true,
      stdio: options.background ? 'ignore' : [0, options.keepStdoutClean ? 2 : 1, 2],
    });
    const exit = once(child, 'exit') as Promise<[number | null, NodeJS.Signals | null]>;
    const { pid } = child;
    if (pid !== undefined && options.background) {
      // Until prlimit has run, the child still carries the caller's tag.
      const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
      while (isRunning() && readTag(pid) !== tag) await sleep(1);
      if (isRunning()) return { status: 'started', pid, exitCode: null };
    }
    // Its own session gets no Ctrl-C from the terminal. SIGTERM is not passed on: that is how agents are stopped.
    process.on('SIGINT', () => child.kill('SIGINT'));
    const [code, signal] = await exit;
    return {
      status: 'exited',
      pid: pid ?? 0,
      exitCode: code ?? 128 + (signal ? constants.signals[signal] : 0),
    };
  });
}

export default defineOperation({
  summary: 'Run a command that belongs to no agent, such as a shared daemon',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    argv: required(list(operand('-- COMMAND...', 'The program and its arguments'))),
    background: toggle('Return at once, and discard its output'),
    keepStdoutClean: toggle('Send its standard output to standard error', { flag: null }),
  },
  run: ({ argv, background = false, keepStdoutClean = false }) =>
    detach([...argv], { background, keepStdoutClean }),
});
