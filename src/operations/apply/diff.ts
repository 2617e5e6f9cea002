import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { ifPresent } from '../../base/errors.js';
import { escapeControls } from '../../base/text.js';
import { seatFolder } from '../../catalog/paths.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';
import type { AgentId } from '../../spec/place.js';
import type { Step } from './plan.js';

// The time that a diff takes grows with the square of this.
const MOST_CHANGED_LINES = 5000;

export type Version = { bytes: Buffer; mode?: number | undefined } | null | undefined;

/** A unified diff of the files that a step would write or remove in a catalog. */
export function diffOfStep(step: Step): string {
  const wanted = step.action === 'publish' ? step.wanted : undefined;
  return diffOf(step.id, step.row.files, (name) => {
    const path = join(dirname(step.row.path), name);
    const after =
      name === SPEC_FILE_NAME ? wanted?.spec : wanted?.assets.find((one) => one.path === name)?.file;
    // A catalog makes its copies private, so the source's mode counts where there is one.
    return [
      ifPresent(() => ({ bytes: fs.readFileSync(path), mode: (after ?? fs.statSync(path)).mode })),
      after,
    ];
  });
}

/** A unified diff of some of an agent's files, with paths relative to the catalog. */
export function diffOf(
  { host, identity }: Pick<AgentId, 'host' | 'identity'>,
  names: string[],
  read: (name: string) => [before: Version, after: Version],
): string {
  const diffs = names.map((name) => {
    const [before, after] = read(name);
    const showsContent = [before, after].every((file) => !file || isShown(name, file.mode));
    const path = join(seatFolder('', host, identity), name);
    return diffFile(escapeControls(path), before?.bytes, after?.bytes, showsContent);
  });
  return diffs.join('');
}

/** A diff ends up in logs and reviews, and any asset may hold a secret. Markdown that others may read is the exception. */
function isShown(name: string, mode = 0): boolean {
  return name === SPEC_FILE_NAME || (name.endsWith('.md') && (mode & 0o044) !== 0);
}

function diffFile(
  name: string,
  before: Buffer | undefined,
  after: Buffer | undefined,
  showsContent: boolean,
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
