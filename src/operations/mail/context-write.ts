import { TenureError } from '../../base/errors.js';
import { replaceFile } from '../../base/files.js';
import { checkSize, checkText } from '../../catalog/mail/document.js';
import { INTERNAL, required, text, toggle } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { OWNER } from './fields.js';
import { NOW, openFolder, PREVIOUS } from './owner.js';

export interface ContextWritten {
  status: 'written' | 'unchanged';
  owner: string;
  path: string;
  bytes: number;
}

export default defineOperation({
  summary: "Replace an agent's state with standard input",
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    ...OWNER,
    text: required(text('TEXT', 'The present state', { flag: null })),
    onlyIfBlank: toggle('Leave a note alone that is not blank', INTERNAL),
  },

  /** Replaces `now.md`, and keeps the last one that was not blank as `now.previous.md`. */
  async run(input, context): Promise<ContextWritten> {
    const { text, onlyIfBlank } = input;
    checkText('context', text);
    // More likely a pipe that broke than a wish to forget.
    if (text === '') throw new TenureError('usage', 'The text is empty, so the context was left as it is.');
    checkSize(text);
    const { owner, folder } = await openFolder(input, context, 'context');
    const path = folder.pathOf(NOW);
    folder.create();
    const { bytes: before, problem } = folder.read(NOW) ?? {};
    if (problem && !before) throw new TenureError('io', `${problem}. Move it away first.`);
    if (before && before.toString().trim() !== '') {
      if (onlyIfBlank) return { status: 'unchanged', owner, path, bytes: before.length };
      if (before.toString() !== text) replaceFile(folder.pathOf(PREVIOUS), before, { durable: true });
    }
    if (onlyIfBlank && !before) folder.add(text, NOW);
    else replaceFile(path, text, { durable: true });
    return { status: 'written', owner, path, bytes: Buffer.byteLength(text) };
  },
});
