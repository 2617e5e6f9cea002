import { TenureError } from '../../../base/errors.js';
import operation, { type AnswerInput, choiceOf } from '../../../operations/turns/answer.js';
import { dropTypedAhead, readLine } from '../ask.js';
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
