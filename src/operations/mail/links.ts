import { join } from 'node:path';
import { TenureError } from '../../base/errors.js';
import { asResult, type Failure } from '../../base/result.js';
import { type ActorOptions, AddressBook, type OwnerOptions } from '../../supervisor/mail/addresses.js';
import {
  checkLine,
  formatDocument,
  joinTags,
  parseDocument,
  splitTags,
} from '../../catalog/mail/document.js';
import { type FileRead, Folder } from '../../catalog/mail/folder.js';
import { checkFileName } from '../../catalog/mail/names.js';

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

export interface AddResourceOptions extends ActorOptions {
  url: string;
  title?: string | undefined;
  tags?: readonly string[] | undefined;
  relation?: string | undefined;
  body?: string | undefined;
}

export interface ResourceOptions extends OwnerOptions {
  filename: string;
}

type Outcome<Schema extends string, Fields> = ({ schema: Schema; owner: string } & Fields) | Failure<Schema>;

export type AddResourceResult = Outcome<'tenure.resource-add.v1', { status: 'added'; filename: string }>;
export type ListResourcesResult = Outcome<'tenure.resource-ls.v1', { status: 'ok'; resources: Link[] }>;
export type ReadResourceResult = Outcome<'tenure.resource-read.v1', { status: 'ok'; resource: Link }>;
export type RemoveResourceResult = Outcome<
  'tenure.resource-remove.v1',
  { status: 'removed'; filename: string }
>;

async function open(options: OwnerOptions): Promise<{ owner: string; links: Folder }> {
  const book = await AddressBook.open(options);
  const { name, folder } = book.findAgent(options);
  return { owner: name, links: new Folder(book.catalog, join(folder, 'links')) };
}

function toLink(filename: string, { bytes, problem }: FileRead): Link {
  const { fields, body } = parseDocument(bytes?.toString() ?? '');
  const [url = null, title = null, relation = null] = ['url', 'title', 'relation'].map((key) =>
    fields.get(key),
  );
  return { filename, url, title, tags: splitTags(fields.get('tags')), relation, body, problem };
}

function noSuchLink(owner: string, filename: string): TenureError {
  return new TenureError('not-found', `${owner} has no resource ${filename}.`);
}

export function addResource(options: AddResourceOptions): Promise<AddResourceResult> {
  return asResult('tenure.resource-add.v1', async () => {
    const { url, title, tags, relation, body = '' } = options;
    if (!/^[a-z\d+.-]+:/.test(checkLine('URL', url)))
      throw new TenureError('usage', `${JSON.stringify(url)} needs a scheme, such as https: or file:.`);
    const text = formatDocument({ url, title, tags: joinTags(tags), relation }, body);
    const { owner, links } = await open({ ...options, id: undefined });
    return { status: 'added', owner, filename: links.add(text) };
  });
}

export function listResources(options: OwnerOptions = {}): Promise<ListResourcesResult> {
  return asResult('tenure.resource-ls.v1', async () => {
    const { owner, links } = await open(options);
    const resources = links.names().flatMap((name) => {
      const read = links.read(name);
      return read ? toLink(name, read) : [];
    });
    return { status: 'ok', owner, resources };
  });
}

export function readResource(options: ResourceOptions): Promise<ReadResourceResult> {
  return asResult('tenure.resource-read.v1', async () => {
    checkFileName(options.filename);
    const { owner, links } = await open(options);
    const read = links.read(options.filename);
    if (!read) throw noSuchLink(owner, options.filename);
    if (read.bytes === null) throw new TenureError('io', `${read.problem}.`);
    return { status: 'ok', owner, resource: toLink(options.filename, read) };
  });
}

export function removeResource(options: ResourceOptions): Promise<RemoveResourceResult> {
  return asResult('tenure.resource-remove.v1', async () => {
    const { filename } = options;
    checkFileName(filename);
    const { owner, links } = await open(options);
    if (!links.remove(filename)) throw noSuchLink(owner, filename);
    return { status: 'removed', owner, filename };
  });
}
