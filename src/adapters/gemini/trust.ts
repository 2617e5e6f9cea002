import { join } from 'node:path';
import * as v from 'valibot';
import type { TrustRules } from '../adapter.js';
import { homeOf } from './home.js';

const TRUSTED = 'TRUST_FOLDER';
const LEVELS = v.record(v.string(), v.picklist([TRUSTED, 'TRUST_PARENT', 'DO_NOT_TRUST']));

export const trust: TrustRules = {
  file: (environment) =>
    environment.get('GEMINI_CLI_TRUSTED_FOLDERS_PATH') || join(homeOf(environment), 'trustedFolders.json'),
  ofWorktree: 'worktree',

  /** The file may have comments, which stay. */
  async add(text = '{}\n', folder) {
    const { applyEdits, modify, stripComments } = await import('jsonc-parser');
    const levels: unknown = JSON.parse(stripComments(text));
    if (Array.isArray(levels) || !v.is(LEVELS, levels))
      throw new SyntaxError('it is no list of folders and their trust');
    if (levels[folder] === TRUSTED || levels[folder] === 'TRUST_PARENT') return text;
    if (levels[folder]) throw new SyntaxError(`it lists ${folder} already, but not as trusted`);
    return applyEdits(
      text,
      modify(text, [folder], TRUSTED, { formattingOptions: { insertSpaces: true, tabSize: 2 } }),
    );
  },
};
