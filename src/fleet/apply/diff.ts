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
  const assets = new Map(wanted?.assets.map(({ path, file }) => [path, file?.bytes]));
  const diffs = step.row.files.map((name) => {
    const path = join(dirname(step.row.path), name);
    const before = ifPresent(() => fs.readFileSync(path));
    const after = name === SPEC_FILE_NAME ? wanted?.spec.bytes : assets.get(name);
    return diffFile(escapeControls(relative(catalog, path)), before, after);
  });
  return diffs.join('');
}

export function diffFile(name: string, before: Buffer | undefined, after: Buffer | undefined): string {
  const [from, to] = [before ? `a/${name}` : '/dev/null', after ? `b/${name}` : '/dev/null'];
  if (before && after?.equals(before))
    return `Files ${from} and ${to} differ in whether they are executable\n`;
  if ([before, after].some((bytes) => bytes && (!isUtf8(bytes) || bytes.includes(0))))
    return `Binary files ${from} and ${to} differ\n`;
  const options = { context: 3, maxEditLength: MOST_CHANGED_LINES, headerOptions: FILE_HEADERS_ONLY };
  const [old, next] = [before?.toString() ?? '', after?.toString() ?? ''];
  return (
    createTwoFilesPatch(from, to, old, next, undefined, undefined, options) ??
    `Files ${from} and ${to} differ in more than ${MOST_CHANGED_LINES} lines\n`
  );
}
