import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import * as v from 'valibot';
import { builtFile } from '../../base/build-info.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import type { Aim } from '../../operations/watch/row.js';

/* Each action is a tenure command of its own. So it has all of that command's guards, cannot hold up the
   screen, and is not cut short when the user quits. */

const RESULT = v.object({
  status: v.optional(v.string()),
  message: v.optional(v.string()),
  warning: v.optional(v.string()),
  typed: v.nullish(v.boolean()),
});

export type Outcome = v.InferOutput<typeof RESULT> & { isOk: boolean };

function start(
  { catalog, host, cluster }: Aim,
  words: string[],
  subject: string,
  options: SpawnOptions,
): ChildProcess {
  const flags = ['--json', ...(cluster ? ['--cluster'] : [`--catalog=${catalog}`, `--host=${host}`])];
  return spawn(process.execPath, [builtFile('tenure.cjs'), ...words, ...flags, '--', subject], {
    ...options,
    env: cluster,
  });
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

export function runCommand(site: Aim, words: string[], subject: string, input = ''): Promise<Outcome> {
  const child = start(site, words, subject, { detached: true, stdio: ['pipe', 'pipe', 'ignore'] });
  // A command that fails before it reads says why in its result.
  child.stdin?.on('error', () => undefined).end(input);
  return outcomeOf(child);
}

/** With `--json`, attach shows the task on its stderr. */
export function runAttach(
  site: Aim,
  runtimeId: string,
  { input, output, signal }: { input: NodeJS.ReadStream; output: NodeJS.WriteStream; signal: AbortSignal },
): Promise<Outcome> {
  const child = start(site, ['attach'], runtimeId, { stdio: [input, 'pipe', output] });
  const detach = (): void => void child.kill();
  signal.addEventListener('abort', detach);
  return outcomeOf(child).finally(() => signal.removeEventListener('abort', detach));
}
