import { OWNER, FILE_NAME } from './fields.js';
import { readMessage } from './read.js';
import { choice, listener, toggle } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export default defineOperation({
  summary: 'Print a message; it stays unread until it is archived',
  effect: 'reads',
  onCluster: 'coordinated',
  input: {
    ...OWNER,
    filename: FILE_NAME,
    archive: toggle('Look only in the archive'),
    box: choice('BOX', ['inbox', 'archive'], 'Look in this box alone (default: both)', { flag: null }),
  },
  events: { onBytes: listener<[bytes: Uint8Array]>('Gets the file as it is') },
  run: (input, context) =>
    readMessage(
      flat({ ...input, box: input.archive ? 'archive' : input.box }, context),
      context.events.onBytes,
    ),
});
