import fs from 'node:fs';
import { ifPresent, TenureError } from '../../base/errors.js';
import { Folder } from '../../catalog/mail/folder.js';
import { choice, duration } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { OWNER } from './fields.js';
import { DECISIONS, NOW, openFolder } from './owner.js';

export interface ContextRead {
  status: 'ok';
  owner: string;
  /** Empty if there is none, or none that is fresh. */
  text: string;
  /** When `now.md` was written, in ISO 8601; null if there is none, or it was not asked for. */
  writtenAt: string | null;
  /** Damaged files. */
  warnings: string[];
}

export default defineOperation({
  summary: 'Print what an agent has written down of its state',
  effect: 'reads',
  onCluster: 'local-only',
  input: {
    ...OWNER,
    part: choice(
      'PART',
      ['now', 'decisions', 'full'],
      'The present state (the default), the decisions, or both',
      { flag: null },
    ),
    freshWithinMs: duration('Only if it is younger than this', { value: 'SECONDS' }),
  },

  async run(input, context): Promise<ContextRead> {
    const { part = 'now', freshWithinMs } = input;
    if (freshWithinMs !== undefined && part !== 'now')
      throw new TenureError('usage', 'freshWithinMs is only for the part now.');
    const { owner, folder: own } = await openFolder(input, context, 'context');
    const decisions = own.below(DECISIONS);
    const warnings: string[] = [];
    const textOf = (folder: Folder, name: string): string => {
      const { bytes, problem } = folder.read(name) ?? {};
      if (problem && !bytes && folder === own) throw new TenureError('io', `${problem}.`);
      if (problem) warnings.push(problem);
      return bytes?.toString() ?? '';
    };

    const stat = part === 'decisions' ? undefined : ifPresent(() => fs.statSync(own.pathOf(NOW)));
    const ageMs = Date.now() - Math.floor(stat?.mtimeMs ?? NaN);
    const isFresh = freshWithinMs === undefined || (ageMs >= 0 && ageMs < freshWithinMs);
    const now = stat && isFresh ? textOf(own, NOW) : '';
    const decided = (part === 'now' ? [] : decisions.names((name) => name.endsWith('.md')))
      .map((name) => textOf(decisions, name).trimEnd())
      .filter((text) => text !== '');
    const heading = part === 'full' ? [now.trimEnd(), decided.length > 0 ? '# decisions/' : ''] : [];
    const lines = [...heading, ...decided].map((text) => text && `${text}\n`);
    const text = part === 'now' ? now : lines.join('');
    return { status: 'ok', owner, text, writtenAt: stat?.mtime.toISOString() ?? null, warnings };
  },
});
