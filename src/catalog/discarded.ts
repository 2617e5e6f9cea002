import { join } from 'node:path';
import * as v from 'valibot';
import { StoredFormat } from '../base/json.js';
import { shellCommand } from '../base/text.js';

/** Says what a folder of saved work holds. `ref` keeps its commits in the repository, and goes with the folder. */
export const DISCARDED = new StoredFormat(
  1,
  v.object({
    agent: v.string(),
    atMs: v.number(),
    repository: v.string(),
    ref: v.nullable(v.pipe(v.string(), v.startsWith('refs/tenure/discarded/'))),
  }),
);

export const NOTE_NAME = 'discarded.json';
export const SCRIPT_NAME = 'restore.sh';

export function restoreCommand(folder: string): string {
  return shellCommand('sh', join(folder, SCRIPT_NAME));
}
