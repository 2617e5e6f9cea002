import { describeActivity } from '../backends/activity/activity.js';
import type { TerminalInput } from '../backends/keeper/protocol.js';
import { encodeKey, KEY_NAMES } from '../backends/pty/keys.js';
import { TenureError } from '../base/errors.js';
import { asResult, type Failure } from '../base/result.js';
import { sleep } from '../base/time.js';
import type { SiteOptions } from '../catalog/site.js';
import { findTerminal, withTerminal } from './link.js';

// Full-screen programs take a key that arrives in one read with text for part of a paste.
const KEY_GAP_MS = 50;

export interface SendOptions extends SiteOptions {
  task: string;
  text?: string | undefined;
  paste: boolean;
  keys: string[];
}

export interface Sent {
  schema: 'tenure.send.v1';
  status: 'sent';
  runtimeId: string;
  /** Handed to the terminal, which does not mean that the task has read them. */
  bytes: number;
  /** Only if the program was blocked, so that these keys may have answered a dialog. */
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
    if (text !== undefined) inputs.unshift(options.paste ? { paste: text } : { text });
    if (inputs.length === 0) throw new TenureError('usage', 'There is nothing to send; give TEXT or --key.');

    const address = await findTerminal(options, options.task);
    return withTerminal(address, async (link) => {
      let bytes = 0;
      let warning: string | undefined;
      for (const input of inputs) {
        if (input !== inputs[0]) await sleep(KEY_GAP_MS);
        const { activity, ...sent } = await link.ask('send', { input: [input] });
        bytes += sent.bytes;
        if (activity?.state === 'blocked')
          warning ??= `these keys went to a dialog, and may have answered it: ${address.runtimeId} was ${describeActivity(activity)}`;
      }
      return { status: 'sent', runtimeId: address.runtimeId, bytes, ...(warning && { warning }) } as const;
    });
  });
}
