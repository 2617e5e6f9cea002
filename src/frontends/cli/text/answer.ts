import { createInterface } from 'node:readline';
import { TenureError } from '../../../base/errors.js';
import { wait } from '../../../operations/table.js';
import operation, { type AnswerInput, choiceOf } from '../../../operations/turns/answer.js';
import { ACTIVITY_STATES, describeActivity } from '../../../runtime/activity/activity.js';
import { type Arguments, defineCommand } from '../command.js';
import { printRefusal } from '../format.js';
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
  { id, catalog, host, cluster, decision, options }: Arguments & Partial<AnswerInput> & { id: string },
  isDecided: boolean,
): Promise<Partial<AnswerInput>> {
  const site = { catalog, host, cluster } as Pick<Parameters<typeof wait>[0], 'catalog' | 'host' | 'cluster'>;
  const seen = await wait({ ...site, ids: [id], until: ACTIVITY_STATES });
  if (seen.status === 'error') throw new TenureError(seen.code, seen.message);
  const activity = seen.status === 'reached' ? seen.agents[0]?.activity : undefined;
  const dialog = activity?.dialog;
  if (!dialog)
    throw new TenureError(
      'not-found',
      `${id} shows no dialog. It is ${activity && describeActivity(activity)}.`,
    );
  for (const line of linesOfDialog(dialog)) sayAside(line);

  const what = decision ?? (options?.length ? `choose ${options.join(', ')}` : 'answer');
  const reply = await readLine(isDecided ? `${what}? [y/N] ` : 'allow, deny or a number: ');
  if (isDecided && /^y(es)?$/i.test(reply)) return { dialog: dialog.id };
  if (!isDecided && (reply === 'allow' || reply === 'deny')) return { dialog: dialog.id, decision: reply };
  if (!isDecided && /^\d+([ ,]+\d+)*$/.test(reply))
    return { dialog: dialog.id, options: reply.split(/[ ,]+/).map(Number) };
  throw new TenureError('aborted', 'Nothing was typed.');
}

function readLine(question: string): Promise<string> {
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise<string>((resolve) => reader.on('close', () => resolve('')).question(question, resolve))
    .then((line) => line.trim())
    .finally(() => reader.close());
}
