import { once } from 'node:events';
import { attach, type AttachResult } from '../../operations/terminal/attach.js';
import { remoteTerminal, type ViewerInput } from '../../operations/terminal/remote-terminal.js';
import { watchTerminal } from '../../operations/watch/keeper-stream.js';
import type { LiveTerminal } from '../../operations/watch/row.js';
import type { Size } from '../../runtime/screen/grid.js';
import type { Context } from './context.js';

export interface RemoteViewer {
  task: string;
  readOnly: boolean;
  follow: boolean;
  lendsSize?: boolean | undefined;
  hasKeyboard: boolean;
  /** Null if the caller's output is no terminal. */
  size: Size | null;
}

/** The local attach, with streams that stand for the caller's terminal. Its events are output, in base64. */
export async function attachHere(
  { hasKeyboard, size, ...options }: RemoteViewer,
  { site, signal, emit, onInput }: Context<string, ViewerInput>,
): Promise<AttachResult> {
  const terminal = remoteTerminal({ hasKeyboard, size }, emit);
  onInput(terminal.take);
  const result = await attach({ ...options, ...terminal.streams }, { site, signal });
  // What restores the caller's terminal must come before the result.
  await terminal.end();
  return result;
}

export type PreviewEvent = { base64: string; isRepaint?: boolean | undefined } | { problem: string };

/** What `top` shows of one terminal, until the caller has seen enough. */
export async function previewHere(
  { terminal, size }: { terminal: Omit<LiveTerminal, 'site'>; size: Size },
  { site, signal, emit }: Context<PreviewEvent>,
): Promise<object> {
  const stream = watchTerminal({ ...terminal, site }, size, {
    output: (bytes, isRepaint) => void emit({ base64: bytes.toString('base64'), isRepaint }),
    problem: (problem) => void emit({ problem }),
  });
  if (!signal.aborted) await once(signal, 'abort');
  stream.close();
  return {};
}
