import { TenureError } from '../../base/errors.js';
import type { OnNode } from '../../base/result.js';
import { type BoxName, type Message, toMessage } from '../../catalog/mail/mailbox.js';
import { checkFileName } from '../../catalog/mail/names.js';
import { choice, listener, toggle, type Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { OWNED_FILE } from './fields.js';
import { openMailbox, requireMessage } from './owner.js';

export interface MessageRead extends OnNode {
  status: 'ok';
  owner: string;
  box: BoxName;
  path: string;
  message: Message;
}

const INPUT = {
  ...OWNED_FILE,
  archive: toggle('Look only in the archive'),
  box: choice('BOX', ['inbox', 'archive'], 'Look in this box alone (default: both)', { flag: null }),
};

const EVENTS = { onBytes: listener<[bytes: Uint8Array]>('Gets the file as it is') };

export type ReadMessageInput = Values<typeof INPUT>;

export type ReadMessageContext = Context<typeof EVENTS>;

/** Undefined for both. */
export function boxToRead({ archive, box }: ReadMessageInput): BoxName | undefined {
  return archive ? 'archive' : box;
}

export default defineOperation({
  summary: 'Print a message; it stays unread until it is archived',
  effect: 'reads',
  onCluster: 'coordinated',
  input: INPUT,
  events: EVENTS,

  /** Changes nothing: a message is unread until it is archived. */
  async run(input, context): Promise<MessageRead> {
    const { filename } = input;
    checkFileName(filename);
    const owner = await openMailbox(input, context);
    const found = requireMessage(owner, filename, boxToRead(input));
    if (found.bytes === null) throw new TenureError('io', `${found.problem}.`);
    context.events.onBytes?.(found.bytes);
    const path = owner.mailbox[found.box].pathOf(filename);
    return { status: 'ok', owner: owner.name, box: found.box, path, message: toMessage(filename, found) };
  },
});
