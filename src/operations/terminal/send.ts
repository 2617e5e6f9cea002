import { isUtf8 } from 'node:buffer';
import * as v from 'valibot';
import { TenureError } from '../../base/errors.js';
import type { OnNode } from '../../base/result.js';
import { pollDelayMs, sleep } from '../../base/time.js';
import { describeActivity, isBlockedByRule } from '../../runtime/activity/activity.js';
import type { Reply, TerminalInput } from '../../runtime/keeper/protocol.js';
import { ANSWER_PATIENCE_MS, findTerminal, type TerminalLink } from '../../runtime/link.js';
import { MOST_QUEUED_BYTES } from '../../runtime/pty/input-queue.js';
import { encodeKey, KEY_NAMES } from '../../base/keys.js';
import { AFTER_KEY_MS } from '../../runtime/pty/typing.js';
import { DEFAULT_WAIT_MS } from '../lifecycle/drain.js';
import { withWokenTerminal } from '../sleep/wake.js';
import { TASK } from '../table/common-fields.js';
import { field, list, text, toggle } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';

export interface Sent extends OnNode {
  status: 'sent';
  runtimeId: string;
  /** Handed to the terminal, which does not mean that the task has read them. */
  bytes: number;
  /** Only if the program was blocked, so that these keys may have answered a dialog, or is not reading. */
  warning?: string;
}

function toInput(text: string | Uint8Array, isPaste: boolean): TerminalInput {
  const given = Buffer.from(text);
  if (given.length > MOST_QUEUED_BYTES)
    throw new TenureError(
      'io',
      'That is more than the 1 MiB that may wait for a task to read it; send it in parts.',
    );
  if (isUtf8(given)) return isPaste ? { paste: given.toString() } : { text: given.toString() };
  if (isPaste)
    throw new TenureError(
      'usage',
      'A paste must be UTF-8 text. Without --paste, any bytes are sent as they are.',
    );
  return { bytes: given.toString('base64') };
}

/** A program that is starting drops keys. */
async function awaitReport(link: TerminalLink, signal: AbortSignal): Promise<void> {
  const startMs = performance.now();
  while ((await link.ask('queue', {})).activity.state === 'unknown') {
    if (performance.now() - startMs > DEFAULT_WAIT_MS)
      throw new TenureError('timeout', 'It was woken, but has not become ready. Nothing was typed.');
    await sleep(pollDelayMs(performance.now() - startMs), signal);
  }
}

export default defineOperation({
  summary: "Type text and keys into an agent's terminal",
  effect: 'writes',
  onCluster: { nodeOf: 'task' },
  input: {
    task: TASK,
    text: field(
      v.union([v.string(), v.instance(Uint8Array)]),
      'a string or bytes',
      'What to type; bytes that are not UTF-8 are typed as they are',
      {
        operand: '[TEXT]',
      },
    ),
    keys: list(text('KEY', 'Press this after the text: enter, ctrl-c, up, ...', { flag: 'key' })),
    paste: toggle('Send the text as a paste'),
  },

  /** Types text, then keys, into a task's terminal. */
  async run({ task, text, paste = false, ...input }, { site, signal }): Promise<Sent> {
    const keys = input.keys?.map((key) => key.toLowerCase()) ?? [];
    const unknown = keys.find((key) => encodeKey(key, false) === undefined);
    if (unknown !== undefined)
      throw new TenureError('usage', `There is no key ${JSON.stringify(unknown)}. Keys: ${KEY_NAMES}.`);
    const inputs: TerminalInput[] = keys.map((key) => ({ key }));
    if (text !== undefined) inputs.unshift(toInput(text, paste));
    if (inputs.length === 0)
      throw new TenureError('usage', 'There is nothing to send; give a text or a key.');

    const address = await findTerminal(site, task);
    const { runtimeId } = address;
    let used: TerminalLink | undefined;
    const type = async (link: TerminalLink, wasAsleep: boolean): Promise<Reply<'send'>> => {
      if (wasAsleep) await awaitReport(link, signal);
      return (used = link).ask(
        'send',
        { input: inputs, isPaced: true },
        ANSWER_PATIENCE_MS + inputs.length * AFTER_KEY_MS,
      );
    };
    const { activity, isWaiting, bytes } = await withWokenTerminal(address, 'send', type, signal).catch(
      (error) => {
        if (!signal.aborted || !used?.mayHaveActed) throw error;
        throw new TenureError(
          'aborted',
          `The wait was aborted, but ${runtimeId} may get the keys all the same.`,
        );
      },
    );
    let warning: string | undefined;
    if (isWaiting)
      warning = `${runtimeId} has not read all of it yet; the rest is typed as it reads, and lost if it ends first`;
    if (activity.state === 'blocked' && activity.kind !== 'draft' && !isBlockedByRule(activity))
      warning = `these keys went to a dialog, and may have answered it: ${runtimeId} was ${describeActivity(activity)}`;
    return { status: 'sent', runtimeId, bytes, ...(warning && { warning }) };
  },
});
