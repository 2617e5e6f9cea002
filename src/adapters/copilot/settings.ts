import { join } from 'node:path';
import { applyEdits, modify, parse, type ParseError } from 'jsonc-parser';
import * as v from 'valibot';
import { TenureError } from '../../base/errors.js';
import { readNamedFile } from '../program-files.js';

const OBJECT = v.pipe(
  v.unknown(),
  v.check((value) => !Array.isArray(value)),
  v.record(v.string(), v.unknown()),
);
const TRUSTED = 'trustedFolders';

/** Its files may have comments. Undefined if this one is damaged. */
function parseSettings(text: string): Record<string, unknown> | undefined {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  return errors.length === 0 && v.is(OBJECT, value) ? (value as Record<string, unknown>) : undefined;
}

/** Gives a look-up of what the user's and the folder's settings say. It reads them only when it is asked. */
export function readSettings(home: string, cwd: string): (name: string) => string | undefined {
  const project = join(cwd, '.github/copilot');
  const paths = [
    join(project, 'settings.local.json'),
    join(project, 'settings.json'),
    join(home, 'settings.json'),
  ];
  return (name) => {
    for (const path of paths) {
      const settings = parseSettings(readNamedFile(path) ?? '');
      if (!settings) throw new TenureError('io', `${path} is no JSON object`);
      if (typeof settings[name] === 'string') return settings[name];
    }
    return undefined;
  };
}

export function withTrust(text: string | undefined = '{}\n', folder: string): string {
  const config = parseSettings(text);
  const listed = config?.[TRUSTED];
  if (!config) throw new SyntaxError('it is no JSON object');
  if (listed !== undefined && !Array.isArray(listed)) throw new SyntaxError(`its ${TRUSTED} is no list`);
  if (listed?.includes(folder)) return text;
  const [path, value] = listed ? [[TRUSTED, -1], folder] : [[TRUSTED], [folder]];
  const added = applyEdits(
    text,
    modify(text, path, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }),
  );
  // As when the key is there twice.
  const after = parseSettings(added)?.[TRUSTED];
  if (!Array.isArray(after) || !after.includes(folder))
    throw new SyntaxError(`its ${TRUSTED} cannot be added to`);
  return added;
}
