import { TenureError } from '../../base/errors.js';
import { asResult, type Failure, type OnNode } from '../../base/result.js';
import { atMost, pollDelayMs, throwIfAborted } from '../../base/time.js';
import { callerTag } from '../../platform/tags.js';
import { describeExit } from '../../runtime/exit.js';
import { findTerminal, type TerminalAddress, type TerminalLink } from '../../runtime/link.js';
import { discover } from '../../runtime/observe/discover.js';
import { withWokenTerminal } from '../sleep/wake.js';
import { TASK, USER_TERMINAL } from '../table/common-fields.js';
import { INTERNAL, toggle, type Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { KeySender } from './key-sender.js';
import { UserTerminal } from './user-terminal.js';
import { type Ending, type Viewing, viewLaunch } from './view.js';

const READ_SPECS_EVERY_MS = 1000;
// The caller's signal detaches, which is no failure.
const NEVER = new AbortController().signal;

const INPUT = {
  task: TASK,
  readOnly: toggle('Watch, without typing or resizing'),
  follow: toggle('Stay attached through restarts', { alias: 'f' }),
  lendsSize: toggle('Give the terminal its earlier size back at the end', INTERNAL),
  ...USER_TERMINAL,
};

export type AttachInput = Values<typeof INPUT>;

export interface Attachment extends OnNode {
  schema: 'tenure.attach.v1';
  /** `ended`: the task exited while it was being viewed. */
  status: 'detached' | 'ended';
  runtimeId: string;
  exitCode: number | null;
  signal: string | null;
  /** Only if some keys did not reach the program. */
  warning?: string;
}

export type AttachResult = Attachment | Failure<'tenure.attach.v1'>;

/** Shows a task's terminal on this one until the user detaches or the task ends. The signal detaches too. */
export function attach(
  options: AttachInput,
  { site, signal }: Pick<Context, 'site' | 'signal'>,
): Promise<AttachResult> {
  return asResult('tenure.attach.v1', async () => {
    const { input = process.stdin, output = process.stdout, readOnly = false } = options;
    const address = await findTerminal(site, options.task);
    const { runtimeId } = address;
    requireKeyboard(input, readOnly);
    throwIfAborted(signal);

    const terminal = new UserTerminal(input, output);
    const keys = new KeySender(() => terminal.write('\x07'));
    const type = (data: Buffer): void => void (readOnly || keys.add(data));
    const detached = new Promise<'detached'>((resolve) => {
      const detach = (): void => (terminal.off('keys', type), resolve('detached'));
      terminal.on('keys', type).on('detach', detach);
      signal.addEventListener('abort', detach);
    });
    const viewing = { terminal, output, keys, readOnly, lendsSize: options.lendsSize, detached };
    const view = async (link: TerminalLink): Promise<Ending> => {
      if (callerTag() === link.tag)
        throw new TenureError('self-target', `This runs inside ${runtimeId}, which cannot show itself.`);
      return viewLaunch(link, viewing);
    };

    await terminal.open();
    const viewOnce = (): Promise<Ending> => withWokenTerminal(address, 'attach', view, NEVER);
    const ending = await (options.follow ? follow(address, viewing, viewOnce) : viewOnce()).finally(() =>
      terminal.close(),
    );
    if (ending === 'keeper-gone')
      throw new TenureError('not-running', `The keeper of ${runtimeId} has gone, and its terminal with it.`);
    const { warning } = keys;
    const outcome =
      ending === 'detached'
        ? { status: ending, exitCode: null, signal: null }
        : { status: 'ended' as const, ...ending };
    return { ...outcome, runtimeId, ...(warning && { warning }) };
  });
}

export function requireKeyboard({ isTTY }: NodeJS.ReadStream, readOnly: boolean): void {
  if (!isTTY && !readOnly)
    throw new TenureError('usage', 'attach needs a terminal. From a script, use peek and send.');
}

async function follow(
  address: TerminalAddress,
  { terminal, keys, detached }: Viewing,
  viewOnce: () => Promise<Ending>,
): Promise<Ending> {
  let last: Ending | undefined;
  let isDetached = false;
  void detached.then(() => (isDetached = true));
  for (let sinceMs = performance.now(), readAtMs = -Infinity; !isDetached;) {
    let absence: TenureError | undefined;
    try {
      last = await viewOnce();
      if (last === 'detached') return last;
      [sinceMs, readAtMs] = [performance.now(), -Infinity];
    } catch (error) {
      if (!(error instanceof TenureError) || error.code !== 'not-running') throw error;
      absence = error;
    }
    if (performance.now() - readAtMs > READ_SPECS_EVERY_MS) {
      if (!(await mayRunAgain(address))) return last ?? Promise.reject(absence as TenureError);
      const state = typeof last === 'object' ? describeExit({ ...last, error: null }) : 'is not running';
      if (readAtMs === -Infinity)
        terminal.write(`[it ${state}; waiting for its next launch. Ctrl-\\ detaches]\r\n`);
      readAtMs = performance.now();
    }
    await atMost(Math.max(20, pollDelayMs(performance.now() - sinceMs)), detached);
    keys.discard('the task was not running');
  }
  return 'detached';
}

/** A spec that is broken for now may be fixed. */
async function mayRunAgain({ site, busId, runtimeId }: TerminalAddress): Promise<boolean> {
  const spec = (await discover(site)).specStatusOf(busId, site.host);
  if (spec.kind !== 'valid') return spec.kind !== 'missing';
  return (
    spec.agent.desiredState !== 'retired' && spec.agent.tasks.some((task) => task.runtimeId === runtimeId)
  );
}

export default defineOperation({
  summary: "Use an agent's terminal; Ctrl-\\ leaves it running",
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,
  run: attach,
});
