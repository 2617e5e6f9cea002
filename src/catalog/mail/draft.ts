import { formatDocument, joinTags } from './document.js';
import { checkFileName } from './names.js';

export interface Draft {
  body: string;
  subject?: string | undefined;
  /** The file name of the message that this one answers. */
  inReplyTo?: string | undefined;
  tags?: readonly string[] | undefined;
}

export function formatMessage(from: string, { body, subject, inReplyTo, tags }: Draft): string {
  if (inReplyTo !== undefined) checkFileName(inReplyTo);
  return formatDocument({ from, subject, 'in-reply-to': inReplyTo, tags: joinTags(tags) }, body);
}
