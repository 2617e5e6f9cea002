import { bestEffort, TenureError } from '../../base/errors.js';
import { formatDuration } from '../../base/units.js';
import { tagged } from '../../platform/prlimit.js';
import { signalProcess } from '../../platform/signal.js';
import { scanProcesses } from '../../platform/table.js';
import { newIndependentTag } from '../../platform/tags.js';
import type { Unadapted } from './context.js';

/** What a brief call such as `--help` prints; undefined if it fails. Throws if it does not end, and calls it `shown`. */
export async function askProgram(
  launch: Pick<Unadapted, 'cwd' | 'environment'>,
  argv: string[],
  shown: string,
  patienceMs: number,
): Promise<string | undefined> {
  const { execa } = await import('execa');
  // A wrapper may ignore --help and start things. The tag finds them all afterwards.
  const tag = newIndependentTag();
  const [file, ...words] = tagged(tag, argv);
  const subprocess = execa(file, words, {
    cwd: launch.cwd,
    env: Object.fromEntries(launch.environment),
    extendEnv: false,
    stdin: 'ignore',
    // Some programs print their help there.
    all: true,
    maxBuffer: 1_000_000,
    timeout: patienceMs,
    killSignal: 'SIGKILL',
    reject: false,
  });
  subprocess.once('exit', () => {
    for (const left of scanProcesses().byTag.get(tag) ?? []) bestEffort(() => signalProcess(left, 'SIGKILL'));
  });
  const { failed, timedOut, all } = await subprocess;
  if (timedOut) throw new TenureError('timeout', `${shown} did not end within ${formatDuration(patienceMs)}`);
  return failed ? undefined : all;
}
