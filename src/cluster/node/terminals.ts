import { once } from 'node:events';
import { PassThrough, Writable } from 'node:stream';
import { attach, type AttachResult } from '../../operations/terminal/attach.js';
import { watchTerminal } from '../../operations/watch/keeper-stream.js';
import type { LiveTerminal } from '../../operations/watch/row.js';
import type { Size } from '../../runtime/screen/grid.js';
import type { Context } from './context.js';

export interface RemoteViewer {
  task: string;
  readOnly: boolean;
  follow: boolean;
  hasKeyboard: boolean;
  /** Null if the caller's output is no terminal. */
  size: Size | null;
}

export type ViewerInput = { base64: string } | { size: Size };

/** The local attach, with streams that stand for the caller's terminal. Its events are output, in base64. */
export async function attachHere(
  { hasKeyboard, size, ...options }: RemoteViewer,
  { site, signal, emit, onInput }: Context<string, ViewerInput>,
): Promise<AttachResult> {
  const input = Object.assign(new PassThrough(), { isTTY: hasKeyboard, setRawMode: () => input });
  const write = (bytes: Buffer, _: unknown, done: () => void): void =>
    void emit(bytes.toString('base64')).then(done);
  const output = Object.assign(new Writable({ write }), { isTTY: size !== null, ...size });
  onInput((given) => {
    if ('base64' in given) input.write(Buffer.from(given.base64, 'base64'));
    else Object.assign(output, given.size).emit('resize');
  });
  const streams = {
    input: input as unknown as NodeJS.ReadStream,
    output: output as unknown as NodeJS.WriteStream,
  };
  const result = await attach({ ...options, ...streams }, { site, signal });
  // What restores the caller's terminal must come before the result.
  await once(output.end(), 'finish');
  return result;
}

export type PreviewEvent = { base64: string } | { problem: string };

/** What `top` shows of one terminal, until the caller has seen enough. */
export async function previewHere(
  { terminal, size }: { terminal: Omit<LiveTerminal, 'site'>; size: Size },
  { site, signal, emit }: Context<PreviewEvent>,
): Promise<object> {
  const stream = watchTerminal({ ...terminal, site }, size, {
    output: (bytes) => void emit({ base64: bytes.toString('base64') }),
    problem: (problem) => void emit({ problem }),
  });
  if (!signal.aborted) await once(signal, 'abort');
  stream.close();
  return {};
}
