import { once } from 'node:events';
import type { Body } from '../../base/result.js';
import type { Context } from '../../operations/table/operation.js';
import { type AttachInput, type AttachResult, requireKeyboard } from '../../operations/terminal/attach.js';
import { TerminalChanges } from '../../operations/terminal/changes.js';
import { takeTerminal } from '../../operations/terminal/user-terminal.js';
import type { Size } from '../../runtime/screen/grid.js';
import { call } from '../calls/call.js';
import type { ViewerInput } from '../../operations/terminal/remote-terminal.js';
import type { Nomad } from '../nomad/http.js';
import { requireEntry } from '../store/lookup.js';

/** The node runs the local attach. This end only passes bytes on, and restores the terminal if the node cannot. */
export async function attach(
  nomad: Nomad,
  options: AttachInput,
  context: Context,
): Promise<Body<AttachResult>> {
  const { task, readOnly = false, follow = false, input = process.stdin, output = process.stdout } = options;
  const entry = await requireEntry(nomad, task, true);
  requireKeyboard(input, readOnly);

  const gone = new AbortController();
  const signal = AbortSignal.any([context.signal, gone.signal]);
  const sizeNow = (): Size => ({ columns: output.columns, rows: output.rows });
  const changes = new TerminalChanges({ modes: new Map(), colours: new Map() });
  let release: (() => void) | undefined;
  const onSent = (forward: (given: ViewerInput) => void): void => {
    release = takeTerminal(input, output, {
      data: (bytes) => forward({ base64: bytes.toString('base64') }),
      resize: () => forward({ size: sizeNow() }),
      gone: () => gone.abort(),
    });
  };
  const onEvent = (base64: string): unknown => {
    const bytes = Buffer.from(base64, 'base64');
    changes.note(bytes);
    if (gone.signal.aborted || output.write(bytes)) return undefined;
    return Promise.allSettled([once(output, 'drain', { signal })]);
  };

  const viewer = {
    task,
    readOnly,
    follow,
    lendsSize: options.lendsSize,
    hasKeyboard: Boolean(input.isTTY),
    size: output.isTTY ? sizeNow() : null,
  };
  try {
    return await call(nomad, entry, 'attach', viewer, { onSent, onEvent, signal });
  } catch (error) {
    if (release && output.isTTY)
      output.write(`${changes.undo()}${changes.undoNotices()}\x1b[999;1H\r\n\x1b[23;0t`);
    throw error;
  } finally {
    release?.();
  }
}
