import { spawnSync } from 'node:child_process';
import type { TerminalSize } from '../backends/keeper/protocol.js';
import { TenureError } from '../base/errors.js';
import { asResult, type Failure } from '../base/result.js';
import type { SiteOptions } from '../catalog/site.js';
import { callerTag } from '../process/tags.js';
import { findTerminal, type TerminalLink, withTerminal } from './link.js';

// Ctrl-\, also as it is sent once the task has turned on the kitty or xterm keyboard protocol.
const DETACH_KEY = /\x1c|\x1b\[92;5(?::1)?u|\x1b\[27;5;92~/;

/** Undoes whatever modes the task may have left the viewer's terminal in. */
const RESTORE_TERMINAL = [
  '\x18\x1b[<u\x1b[>4m\x1b>\x1b(B\x1b[0m\x1b[0 q\x1b[4l',
  ...[1049, 1, 6, 9, 1000, 1002, 1003, 1004, 1006, 2004, 2026].map((mode) => `\x1b[?${mode}l`),
  '\x1b[?7h\x1b[?25h\x1b[r\x1b[999;1H\r\n',
].join('');

export interface AttachOptions extends SiteOptions {
  task: string;
  readOnly: boolean;
  input: NodeJS.ReadStream;
  output: NodeJS.WriteStream;
  /** Detaches. */
  signal: AbortSignal;
}

export interface Attachment {
  schema: 'tenure.attach.v1';
  /** `ended`: the task exited while it was being viewed. */
  status: 'detached' | 'ended';
  runtimeId: string;
  exitCode: number | null;
  signal: string | null;
}

export type AttachResult = Attachment | Failure<'tenure.attach.v1'>;

type Ending = Pick<Attachment, 'status' | 'exitCode' | 'signal'>;

/** Shows a task's terminal on this one until the user detaches or the task ends. */
export function attach(options: AttachOptions): Promise<AttachResult> {
  return asResult('tenure.attach.v1', async () => {
    const address = await findTerminal(options, options.task);
    const { runtimeId } = address;
    if (!options.input.isTTY && !options.readOnly)
      throw new TenureError('usage', 'attach needs a terminal. From a script, use peek and send.');
    return withTerminal(address, async (link) => {
      if (callerTag() === link.tag)
        throw new TenureError('self-target', `This runs inside ${runtimeId}, which cannot show itself.`);
      return { ...(await view(link, runtimeId, options)), runtimeId };
    });
  });
}

async function view(
  link: TerminalLink,
  runtimeId: string,
  { input, output, readOnly, signal }: AttachOptions,
): Promise<Ending> {
  const { client } = link;
  const size = (): TerminalSize => ({ columns: output.columns, rows: output.rows });
  const ending = new Promise<Ending | undefined>((resolve) => {
    const detach = (): void => resolve({ status: 'detached', exitCode: null, signal: null });
    client.on('close', () => resolve(undefined));
    client.on('message', (message) => {
      if (message.type === 'output') output.write(Buffer.from(message.data, 'base64'));
      if (message.type === 'ended')
        resolve({ status: 'ended', exitCode: message.exitCode, signal: message.signal });
    });
    signal.addEventListener('abort', detach);
    output.on('error', detach).on('resize', () => client.send({ type: 'resize', size: size() }));
    if (!input.isTTY) return;
    input
      .on('end', detach)
      .on('error', detach)
      .on('data', (data: Buffer) => {
        const at = data.toString('latin1').search(DETACH_KEY);
        const typed = at < 0 ? data : data.subarray(0, at);
        if (!readOnly && typed.length > 0) client.send({ type: 'input', data: typed.toString('base64') });
        if (at >= 0) detach();
      });
  });

  if (input.isTTY) {
    input.setRawMode(true);
    // Node's raw mode still turns \n into \r\n, which misplaces the cursor of full-screen programs.
    spawnSync('stty', ['-opost'], { stdio: ['inherit', 'ignore', 'ignore'] });
  }
  try {
    const attached = link.ask('attach', { size: output.isTTY ? size() : null, readOnly });
    const ended = await Promise.race([ending, attached.then(() => ending)]);
    if (ended) return ended;
    throw new TenureError('not-running', `The keeper of ${runtimeId} has gone, and its terminal with it.`);
  } finally {
    client.removeAllListeners('message');
    if (output.isTTY) output.write(RESTORE_TERMINAL);
    if (input.isTTY) input.setRawMode(false).pause();
  }
}
