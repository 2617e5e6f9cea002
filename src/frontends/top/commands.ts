import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import type { Socket } from 'node:net';
import * as v from 'valibot';
import { builtFile } from '../../base/build-info.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import type { Site } from '../../catalog/paths.js';
import { loadOperation } from '../../operations/table/entry.js';
import type { Context } from '../../operations/table/operation.js';
import { programOperandOf, type Spellable, toWords } from '../cli/flags.js';

/* Each action is a tenure command of its own. So it has all of that command's guards, cannot hold up the
   screen, and is not cut short when the user quits. */

const RESULT = v.object({
  status: v.optional(v.string()),
  message: v.optional(v.string()),
  warning: v.optional(v.string()),
  typed: v.nullish(v.boolean()),
  label: v.nullish(v.string()),
  background: v.optional(v.array(v.string())),
  hasDraft: v.optional(v.boolean()),
  code: v.optional(v.string()),
  reason: v.nullish(v.string()),
  size: v.optional(v.object({ files: v.number(), added: v.number(), removed: v.number() })),
  // Other commands list files in other ways.
  files: v.fallback(v.optional(v.array(v.object({ path: v.string(), change: v.string() }))), undefined),
  patch: v.nullish(v.string()),
  isRebasing: v.optional(v.boolean()),
});

export type Outcome = v.InferOutput<typeof RESULT> & { isOk: boolean };

export interface UserStreams {
  input: NodeJS.ReadStream;
  output: NodeJS.WriteStream;
}

/** An operation of the table, its input, and the site of the agent that it concerns. */
export interface Request {
  command: string;
  input: Spellable;
  site: Site;
}

async function argvOf(
  { command, input, site }: Request,
  { isCluster }: Context,
  ownFlags: string[],
): Promise<string[]> {
  const aim = isCluster ? { cluster: true } : site;
  const operation = await loadOperation(command);
  const all = toWords(operation, { ...input, ...aim });
  const end = all.indexOf('--');
  // Where `--` begins a program, only a space keeps an operand from being read as a flag.
  const operands = all.slice(end + 1).map((word) => word.replace(/^-/, ' -'));
  const words = programOperandOf({ operation }) ? [...all.slice(0, end), ...operands] : all;
  return [builtFile('tenure.cjs'), ...command.split(' '), ...ownFlags, ...words];
}

async function start(
  request: Request,
  context: Context,
  options: SpawnOptions,
  ownFlags: string[] = [],
): Promise<ChildProcess> {
  const argv = await argvOf(request, context, ['--json', ...ownFlags]);
  return spawn(process.execPath, argv, { ...options, env: context.environment });
}

function outcomeOf(child: ChildProcess): Promise<Outcome> {
  return new Promise((resolve) => {
    let output = '';
    child.stdout?.setEncoding('utf8').on('data', (text: string) => (output += text));
    child.on('error', ({ message }) => resolve({ isOk: false, message }));
    child.on('close', (code, signal) => {
      const result = asShape(RESULT, parseJsonObject(output));
      const message = `tenure ended with ${signal ?? `exit code ${code}`}, and gave no result`;
      resolve(result ? { ...result, isOk: code === 0 } : { isOk: false, message });
    });
  });
}

/** A `text`, or the task of `new`, goes through standard input, where other users cannot read it and no length is too great. */
export async function runCommand(request: Request, context: Context): Promise<Outcome> {
  const { [request.command === 'new' ? 'task' : 'text']: text, ...input } = request.input;
  const options: SpawnOptions = { detached: true, stdio: ['pipe', 'pipe', 'ignore'] };
  const child = await start({ ...request, input }, context, options, text === undefined ? [] : ['--stdin']);
  // A command that fails before it reads says why in its result.
  child.stdin?.on('error', () => undefined).end(text);
  // Once top has closed, it must not keep the caller's process alive.
  child.unref();
  (child.stdout as Socket | null)?.unref();
  return outcomeOf(child);
}

/** With `--json`, a command that needs the terminal draws on its stderr. */
export async function runOnTerminal(
  request: Request,
  context: Context,
  { input, output, signal }: UserStreams & { signal: AbortSignal },
): Promise<Outcome> {
  const child = await start(request, context, { stdio: [input, 'pipe', output] });
  const detach = (): void => void child.kill();
  if (signal.aborted) detach();
  signal.addEventListener('abort', detach);
  return outcomeOf(child).finally(() => signal.removeEventListener('abort', detach));
}

// The list would hide what a failure has printed.
const PAUSE_AFTER_FAILURE = `"$@" || { printf '\\nEnter goes back. '; read -r _; exit 1; }`;

/** Runs a command as a person would, so that it can ask them. False if it fails. */
export async function runAsPerson(
  request: Request,
  context: Context,
  { input, output, signal }: UserStreams & { signal: AbortSignal },
): Promise<boolean> {
  const argv = ['-c', PAUSE_AFTER_FAILURE, 'sh', process.execPath, ...(await argvOf(request, context, []))];
  input.setRawMode(false);
  const child = spawn('/bin/sh', argv, { stdio: [input, output, output], env: context.environment, signal });
  return new Promise((resolve) =>
    child.on('error', () => resolve(false)).on('exit', (code) => resolve(code === 0)),
  );
}
