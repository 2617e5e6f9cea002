import { TenureError } from '../../base/errors.js';
import { parseDocument, splitTags } from '../../catalog/mail/document.js';
import type { FileRead } from '../../catalog/mail/folder.js';

/* The links that an agent keeps with `resource add`. They have nothing to do with a spec's `resource` nodes. */

export interface Link {
  filename: string;
  url: string | null;
  title: string | null;
  tags: string[];
  relation: string | null;
  body: string;
  /** What is wrong with the file, if it is damaged. */
  problem: string | null;
}

export function toLink(filename: string, { bytes, problem }: FileRead): Link {
  const { fields, body } = parseDocument(bytes?.toString() ?? '');
  const [url = null, title = null, relation = null] = ['url', 'title', 'relation'].map((key) =>
    fields.get(key),
  );
  return { filename, url, title, tags: splitTags(fields.get('tags')), relation, body, problem };
}

export function noSuchLink(owner: string, filename: string): TenureError {
  return new TenureError('not-found', `${owner} has no resource ${filename}.`);
}
