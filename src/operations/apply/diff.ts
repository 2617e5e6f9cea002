import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { ifPresent } from '../../base/errors.js';
import { escapeControls } from '../../base/text.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';
import type { Step } from './plan.js';

// The time that a diff takes grows with the square of this.
const MOST_CHANGED_LINES = 5000;

/** A unified diff of the files that a step would write or remove, with paths relative to the catalog. */
export function diffOf(catalog: string, step: Step): string {
  const wanted = step.action === 'publish' ? step.wanted : undefined;
  const assets = new Map(wanted?.assets.map(({ path, file }) => [path, file ?? undefined]));
  const diffs = step.row.files.map((name) => {
    const path = join(dirname(step.row.path), name);
    const before = ifPresent(() => ({ bytes: fs.readFileSync(path), mode: fs.statSync(path).mode }));
    const after = name === SPEC_FILE_NAME ? wanted?.spec : assets.get(name);
    return diffFile(
      escapeControls(relative(catalog, path)),
      before?.bytes,
      after?.bytes,
      isShown(name, (after ?? before)?.mode),
    );
  });
  return diffs.join('');
}

/** A diff ends up in logs and reviews, and any asset may hold a secret. Markdown that others may read is the exception. */
export function isShown(name: string, mode = 0): boolean {
  return name === SPEC_FILE_NAME || (name.endsWith('.md') && (mode & 0o044) !== 0);
}

export function diffFile(
  name: string,
  before: Buffer | undefined,
  after: Buffer | undefined,
  showsContent = name.endsWith(`/${SPEC_FILE_NAME}`),
): string {
  const [from, to] = [before ? `a/${name}` : '/dev/null', after ? `b/${name}` : '/dev/null'];
  if (before && after?.equals(before))
    return `Files ${from} and ${to} differ in whether they are executable\n`;
  if (!showsContent) return `Files ${from} and ${to} differ\n`;
  if ([before, after].some((bytes) => bytes && (!isUtf8(bytes) || bytes.includes(0))))
    return `Binary files ${from} and ${to} differ\n`;
  const options = { context: 3, maxEditLength: MOST_CHANGED_LINES, headerOptions: FILE_HEADERS_ONLY };
  const [old, next] = [before?.toString() ?? '', after?.toString() ?? ''];
  return (
    createTwoFilesPatch(from, to, old, next, undefined, undefined, options) ??
    `Files ${from} and ${to} differ in more than ${MOST_CHANGED_LINES} lines\n`
  );
}
