import fs from 'node:fs';
import { join } from 'node:path';
import { ifPresent, TenureError } from '../../base/errors.js';
import { replaceFile } from '../../base/files.js';
import { asResult, type Failure } from '../../base/result.js';
import { AddressBook, type OwnerOptions } from '../../supervisor/mail/addresses.js';
import { checkLine, checkSize, checkText } from '../../catalog/mail/document.js';
import { Folder } from '../../catalog/mail/folder.js';

/* What an agent writes down for its later self: its present state, and its decisions. */

const NOW = 'now.md';
const PREVIOUS = 'now.previous.md';

export interface ReadContextOptions extends OwnerOptions {
  /** `now` by default. */
  part?: 'now' | 'decisions' | 'full' | undefined;
  /** Give `now` only if it was written less than this long ago. */
  freshWithinMs?: number | undefined;
}

export interface WriteContextOptions extends OwnerOptions {
  text: string;
  /** Leave a `now.md` alone that is not blank. */
  onlyIfBlank?: boolean | undefined;
}

export interface AppendDecisionOptions extends OwnerOptions {
  decision: string;
  why: string;
}

export interface ContextRead {
  schema: 'tenure.context-read.v1';
  status: 'ok';
  owner: string;
  /** Empty if there is none, or none that is fresh. */
  text: string;
  /** When `now.md` was written, in ISO 8601; null if there is none, or it was not asked for. */
  writtenAt: string | null;
  /** Damaged files. */
  warnings: string[];
}

export interface ContextWritten {
  schema: 'tenure.context-write.v1';
  status: 'written' | 'unchanged';
  owner: string;
  path: string;
  bytes: number;
}

export interface DecisionAppended {
  schema: 'tenure.context-append.v1';
  status: 'written';
  owner: string;
  filename: string;
}

export type ReadContextResult = ContextRead | Failure<'tenure.context-read.v1'>;
export type WriteContextResult = ContextWritten | Failure<'tenure.context-write.v1'>;
export type AppendDecisionResult = DecisionAppended | Failure<'tenure.context-append.v1'>;

async function open(options: OwnerOptions): Promise<{ owner: string; context: Folder; decisions: Folder }> {
  const book = await AddressBook.open(options);
  const { name, folder } = book.findAgent(options);
  const below = (path: string): Folder => new Folder(book.catalog, join(folder, path));
  return { owner: name, context: below('context'), decisions: below('context/decisions') };
}

export function readContext(options: ReadContextOptions = {}): Promise<ReadContextResult> {
  return asResult('tenure.context-read.v1', async () => {
    const { part = 'now', freshWithinMs } = options;
    if (freshWithinMs !== undefined && !(part === 'now' && freshWithinMs >= 0))
      throw new TenureError('usage', '--fresh-within is zero or more, and not for --decisions or --full.');
    const { owner, context, decisions } = await open(options);
    const warnings: string[] = [];
    const textOf = (folder: Folder, name: string): string => {
      const { bytes, problem } = folder.read(name) ?? {};
      if (problem && !bytes && folder === context) throw new TenureError('io', `${problem}.`);
      if (problem) warnings.push(problem);
      return bytes?.toString() ?? '';
    };

    const stat = part === 'decisions' ? undefined : ifPresent(() => fs.statSync(context.pathOf(NOW)));
    const ageMs = Date.now() - Math.floor(stat?.mtimeMs ?? NaN);
    const isFresh = freshWithinMs === undefined || (ageMs >= 0 && ageMs < freshWithinMs);
    const now = stat && isFresh ? textOf(context, NOW) : '';
    const decided = (part === 'now' ? [] : decisions.names((name) => name.endsWith('.md')))
      .map((name) => textOf(decisions, name).trimEnd())
      .filter((text) => text !== '');
    const heading = part === 'full' ? [now.trimEnd(), decided.length > 0 ? '# decisions/' : ''] : [];
    const lines = [...heading, ...decided].map((text) => text && `${text}\n`);
    const text = part === 'now' ? now : lines.join('');
    return { status: 'ok', owner, text, writtenAt: stat?.mtime.toISOString() ?? null, warnings };
  });
}

/** Replaces `now.md`, and keeps the last one that was not blank as `now.previous.md`. */
export function writeContext(options: WriteContextOptions): Promise<WriteContextResult> {
  return asResult('tenure.context-write.v1', async () => {
    const { text, onlyIfBlank } = options;
    checkText('context', text);
    // More likely a pipe that broke than a wish to forget.
    if (text === '') throw new TenureError('usage', 'The text is empty, so the context was left as it is.');
    checkSize(text);
    const { owner, context } = await open(options);
    const path = context.pathOf(NOW);
    context.create();
    const { bytes: before, problem } = context.read(NOW) ?? {};
    if (problem && !before) throw new TenureError('io', `${problem}. Move it away first.`);
    if (before && before.toString().trim() !== '') {
      if (onlyIfBlank) return { status: 'unchanged', owner, path, bytes: before.length };
      if (before.toString() !== text) replaceFile(context.pathOf(PREVIOUS), before, { durable: true });
    }
    if (onlyIfBlank && !before) context.add(text, NOW);
    else replaceFile(path, text, { durable: true });
    return { status: 'written', owner, path, bytes: Buffer.byteLength(text) };
  });
}

export function appendDecision(options: AppendDecisionOptions): Promise<AppendDecisionResult> {
  return asResult('tenure.context-append.v1', async () => {
    const [decision, why] = [toClause('decision', options.decision), toClause('reason', options.why)];
    const line = checkSize(`- ${new Date().toISOString().slice(0, 19)}Z ${decision}. why: ${why}.\n`);
    const { owner, decisions } = await open(options);
    return { status: 'written', owner, filename: decisions.add(line) };
  });
}

function toClause(what: string, text: string): string {
  checkText(what, text);
  const clause = checkLine(what, text.trim()).replace(/\.$/, '');
  if (clause === '') throw new TenureError('usage', `The ${what} is empty.`);
  return clause;
}
