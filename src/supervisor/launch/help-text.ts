import fs from 'node:fs';
import { dirname } from 'node:path';
import * as v from 'valibot';
import type { Adapter } from '../../adapters/adapter.js';
import { adapterNamed, adaptersWith } from '../../adapters/adapters.js';
import { bestEffort, readOr, tolerate } from '../../base/errors.js';
import { PRIVATE_FOLDER, replaceFile } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { StoredFormat } from '../../base/json.js';
import { onePerOwner, RecentAnswers } from '../../base/memory.js';
import { hostPath } from '../../catalog/paths.js';
import { findProgram } from '../../platform/programs.js';
import { askProgram } from './ask-program.js';
import type { Unadapted } from './context.js';

const PATIENCE_MS = 30_000;
// Long enough for agents that start together to share one answer. A version manager's shim hides an upgrade.
const REMEMBER_MS = 5000;

const KEPT = new StoredFormat(1, v.object({ key: v.string(), text: v.string() }));

const recentHelp = onePerOwner(() => new RecentAnswers<Promise<string | undefined>>(REMEMBER_MS));

/** What `argv` prints, which ends in `--help`; undefined if it fails. Throws if it does not end, and calls it `shown`. */
export function helpText(launch: Unadapted, argv: string[], shown: string): Promise<string | undefined> {
  const { site, environment, cwd } = launch;
  const program = findProgram(argv[0] ?? '', environment.get('PATH'), cwd);
  if (program === undefined) return Promise.resolve(undefined);
  // What a wrapper or a script runs may depend on anything.
  const adapter = argv.length === 2 ? adapterNamed(program, adaptersWith(launch.task.profiles)) : undefined;
  const key = JSON.stringify([
    program,
    fs.statSync(program).ctimeMs,
    argv,
    adapter ? environment.get('PATH') : [cwd, ...environment],
  ]);
  const ask = (): Promise<string | undefined> =>
    askProgram(launch, [program, ...argv.slice(1)], shown, PATIENCE_MS);
  return recentHelp(site).get(
    key,
    adapter && isItself(program, adapter) ? () => kept(launch, program, key, ask) : ask,
  );
}

/** A shim stays the same through an upgrade. The program's own file lies in a folder of its name, and does not. */
function isItself(program: string, { names }: Adapter): boolean {
  const folders = dirname(fs.realpathSync.native(program)).split('/');
  return folders.slice(-2).some((folder) => names.includes(folder));
}

/** The program's help takes longer than all else in a launch, and whoever wakes an agent waits for that. */
async function kept(
  { site }: Unadapted,
  program: string,
  key: string,
  ask: () => Promise<string | undefined>,
): Promise<string | undefined> {
  const path = hostPath(site, 'help', sha256(program));
  const stored = readOr(() => KEPT.read(path), 'missing');
  if (typeof stored === 'object' && stored.key === sha256(key)) return stored.text;
  const text = await ask();
  if (text !== undefined)
    bestEffort(
      () => (
        tolerate(['EEXIST'], () => fs.mkdirSync(dirname(path), PRIVATE_FOLDER)),
        replaceFile(path, KEPT.encode({ key: sha256(key), text }))
      ),
    );
  return text;
}
