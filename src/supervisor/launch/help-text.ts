import fs from 'node:fs';
import { adapterNamed } from '../../adapters/adapters.js';
import { bestEffort, TenureError } from '../../base/errors.js';
import { onePerOwner, RecentAnswers } from '../../base/memory.js';
import { formatDuration } from '../../base/units.js';
import { tagged } from '../../platform/prlimit.js';
import { findProgram } from '../../platform/programs.js';
import { signalProcess } from '../../platform/signal.js';
import { scanProcesses } from '../../platform/table.js';
import { newIndependentTag } from '../../platform/tags.js';
import type { Unadapted } from './context.js';

const PATIENCE_MS = 30_000;
// Long enough for agents that start together to share one answer. A version manager's shim hides an upgrade.
const REMEMBER_MS = 5000;

const recentHelp = onePerOwner(() => new RecentAnswers<Promise<string | undefined>>(REMEMBER_MS));

/** What `argv` prints, which ends in `--help`; undefined if it fails. Throws if it does not end, and calls it `shown`. */
export function helpText(launch: Unadapted, argv: string[], shown: string): Promise<string | undefined> {
  const { site, environment, cwd } = launch;
  const program = findProgram(argv[0] ?? '', environment.get('PATH'), cwd);
  if (program === undefined) return Promise.resolve(undefined);
  // What a wrapper or a script runs may depend on anything.
  const isPlain = argv.length === 2 && adapterNamed(program) !== undefined;
  const key = JSON.stringify([
    program,
    fs.statSync(program).ctimeMs,
    argv,
    isPlain ? environment.get('PATH') : [cwd, ...environment],
  ]);
  return recentHelp(site).get(key, () => run(launch, [program, ...argv.slice(1)], shown));
}

async function run(launch: Unadapted, argv: string[], shown: string): Promise<string | undefined> {
  const { execa } = await import('execa');
  // A wrapper may ignore --help and start things. The tag finds them all afterwards.
  const tag = newIndependentTag();
  const [file, ...words] = tagged(tag, argv);
  const subprocess = execa(file, words, {
    cwd: launch.cwd,
    env: Object.fromEntries(launch.environment),
    extendEnv: false,
    stdin: 'ignore',
    stderr: 'ignore',
    maxBuffer: 1_000_000,
    timeout: PATIENCE_MS,
    killSignal: 'SIGKILL',
    reject: false,
  });
  subprocess.once('exit', () => {
    for (const left of scanProcesses().byTag.get(tag) ?? []) bestEffort(() => signalProcess(left, 'SIGKILL'));
  });
  const { failed, timedOut, stdout } = await subprocess;
  if (timedOut)
    throw new TenureError('timeout', `${shown} did not end within ${formatDuration(PATIENCE_MS)}`);
  return failed ? undefined : stdout;
}
