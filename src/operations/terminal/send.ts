import { isUtf8 } from 'node:buffer';
import { describeActivity } from '../../runtime/activity/activity.js';
import type { TerminalInput } from '../../runtime/keeper/protocol.js';
import { MOST_QUEUED_BYTES } from '../../runtime/pty/input-queue.js';
import { encodeKey, KEY_NAMES } from '../../runtime/pty/keys.js';
import { AFTER_KEY_MS } from '../../runtime/pty/typing.js';
import { TenureError } from '../../base/errors.js';
import { asResult, type Failure, type OnNode } from '../../base/result.js';
import type { SiteOptions } from '../../catalog/site.js';
import { ANSWER_PATIENCE_MS, findTerminal, withTerminal } from '../../runtime/link.js';
import * as v from 'valibot';
import { TASK } from '../table/common-fields.js';
import { field, list, text, toggle } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export interface SendOptions extends SiteOptions {
  task: string;
  /** Bytes that are not UTF-8 are typed as they are. */
  text?: string | Buffer | undefined;
  paste: boolean;
  keys: string[];
}

export interface Sent extends OnNode {
  schema: 'tenure.send.v1';
  status: 'sent';
  runtimeId: string;
  /** Handed to the terminal, which does not mean that the task has read them. */
  bytes: number;
  /** Only if the program was blocked, so that these keys may have answered a dialog, or is not reading. */
  warning?: string;
}

export type SendResult = Sent | Failure<'tenure.send.v1'>;

/** Types text, then keys, into a task's terminal. */
export function send(options: SendOptions): Promise<SendResult> {
  return asResult('tenure.send.v1', async () => {
    const { text } = options;
    const keys = options.keys.map((key) => key.toLowerCase());
    const unknown = keys.find((key) => encodeKey(key, false) === undefined);
    if (unknown !== undefined)
      throw new TenureError('usage', `There is no key ${JSON.stringify(unknown)}. Keys: ${KEY_NAMES}.`);
    const inputs: TerminalInput[] = keys.map((key) => ({ key }));
    if (text !== undefined) inputs.unshift(toInput(text, options.paste));
    if (inputs.length === 0) throw new TenureError('usage', 'There is nothing to send; give TEXT or --key.');

    const address = await findTerminal(options, options.task);
    return withTerminal(address, async (link) => {
      const patienceMs = ANSWER_PATIENCE_MS + inputs.length * AFTER_KEY_MS;
      const { activity, isWaiting, bytes } = await link.ask(
        'send',
        { input: inputs, isPaced: true },
        patienceMs,
      );
      let warning: string | undefined;
      if (isWaiting)
        warning = `${address.runtimeId} has not read all of it yet; the rest is typed as it reads, and lost if it ends first`;
      if (activity.state === 'blocked')
        warning = `these keys went to a dialog, and may have answered it: ${address.runtimeId} was ${describeActivity(activity)}`;
      return { status: 'sent', runtimeId: address.runtimeId, bytes, ...(warning && { warning }) } as const;
    });
  });
}

function toInput(given: string | Buffer, isPaste: boolean): TerminalInput {
  if (Buffer.byteLength(given) > MOST_QUEUED_BYTES)
    throw new TenureError(
      'io',
      'That is more than the 1 MiB that may wait for a task to read it; send it in parts.',
    );
  if (typeof given === 'string' || isUtf8(given))
    return isPaste ? { paste: given.toString() } : { text: given.toString() };
  if (isPaste)
    throw new TenureError(
      'usage',
      'A paste must be UTF-8 text. Without --paste, any bytes are sent as they are.',
    );
  return { bytes: given.toString('base64') };
}

export default defineOperation({
  summary: "Type text and keys into a task's terminal",
  effect: 'writes',
  onCluster: { nodeOf: 'task' },
  input: {
    task: TASK,
    text: field(v.union([v.string(), v.instance(Uint8Array)]), 'a string or bytes', 'What to type', {
      operand: '[TEXT]',
    }),
    keys: list(text('KEY', 'Press this after the text: enter, ctrl-c, up, ...', { flag: 'key' })),
    paste: toggle('Send the text as a paste'),
  },
  run: (input, context) => send(flat({ paste: false, keys: [], ...input }, context)),
});
