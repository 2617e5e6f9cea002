import { createInterface } from 'node:readline';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { TenureError } from '../../../base/errors.js';
import operation, { type AnswerInput, choiceOf } from '../../../operations/turns/answer.js';
import { awaitDialog } from '../await-dialog.js';
import { type Arguments, defineCommand } from '../command.js';
import { printRefusal } from '../format.js';
import { siteNamedIn } from '../hints.js';
import { say, sayAside } from '../output.js';
import { exitCodeOfTurn, linesOfDialog, printTurn } from '../print-turn.js';

export default defineCommand(operation, {
  async prepare(args) {
    if (args.dialog !== undefined) return {};
    const isDecided = [args.decision, args.options?.[0], args.text, args.reason].some(
      (given) => given !== undefined,
    );
    if (isDecided) choiceOf(args);
    return process.stdin.isTTY && process.stderr.isTTY && !args.json ? askPerson(args, isDecided) : {};
  },

  print(result) {
    if (result.status === 'answered')
      return say(`answered ${result.runtimeId}${result.label ? `: ${result.label}` : ''}`);
    if (!('screen' in result)) return printTurn(result);
    for (const line of result.screen.filter(Boolean)) sayAside(line);
    printRefusal(result);
  },

  exitCode: exitCodeOfTurn,
});

/** Shows the dialog, so that the answer is to what the person has read. */
async function askPerson(
  args: Arguments & Partial<AnswerInput> & { id: string },
  isDecided: boolean,
): Promise<Partial<AnswerInput>> {
  const { id, cluster, decision, options, timeoutMs } = args;
  const dialog = await awaitDialog(id, { ...siteNamedIn(args), cluster }, timeoutMs);
  if (await dropTypedAhead())
    sayAside({ text: 'What was typed before this request is ignored.', colour: 'dim' });
  for (const line of linesOfDialog(dialog)) sayAside(line);

  const what = decision ?? (options?.length ? `choose ${options.join(', ')}` : 'answer');
  const reply = await readLine(isDecided ? `${what}? [y/N] ` : 'allow, deny or a number: ');
  if (isDecided && /^y(es)?$/i.test(reply)) return { dialog: dialog.id };
  if (!isDecided && (reply === 'allow' || reply === 'deny')) return { dialog: dialog.id, decision: reply };
  if (!isDecided && /^\d+([ ,]+\d+)*$/.test(reply))
    return { dialog: dialog.id, options: reply.split(/[ ,]+/).map(Number) };
  throw new TenureError('aborted', 'Nothing was typed.');
}

/** Keys from before the request was shown must not answer it. Gives whether there were any. */
async function dropTypedAhead(): Promise<boolean> {
  let chunks = 0;
  const count = (): void => void (chunks += 1);
  // In raw mode, a line that has no end yet can be read too.
  process.stdin.setRawMode(true).on('data', count).resume();
  // It takes two turns of the event loop to be sure of one poll.
  for (let before = -1; before !== chunks; await nextTurn().then(() => nextTurn())) before = chunks;
  process.stdin.off('data', count).pause().setRawMode(false);
  return chunks > 0;
}

function readLine(question: string): Promise<string> {
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise<string>((resolve) => reader.on('close', () => resolve('')).question(question, resolve))
    .then((line) => line.trim())
    .finally(() => reader.close());
}
