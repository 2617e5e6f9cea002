import { once } from 'node:events';
import { TenureError } from '../../base/errors.js';
import { asResult } from '../../base/result.js';
import type { Size } from '../../runtime/screen/grid.js';
import type { AttachOptions, AttachResult } from '../../operations/terminal/attach.js';
import { TerminalChanges } from '../../operations/terminal/changes.js';
import { makeRaw } from '../../operations/terminal/user-terminal.js';
import { call } from '../calls/call.js';
import type { ViewerInput } from '../node/terminals.js';
import { requireEntry } from '../store/lookup.js';
import { connectOld } from './connect.js';

/** The node runs the local attach. This end only passes bytes on, and restores the terminal if the node cannot. */
export function attach(options: AttachOptions): Promise<AttachResult> {
  return asResult('tenure.attach.v1', async () => {
    const { task, readOnly, follow, input, output } = options;
    const nomad = connectOld(options);
    const entry = await requireEntry(nomad, task, true);
    if (!input.isTTY && !readOnly)
      throw new TenureError('usage', 'attach needs a terminal. From a script, use peek and send.');

    const gone = new AbortController();
    const leave = (): void => gone.abort();
    const sizeNow = (): Size => ({ columns: output.columns, rows: output.rows });
    const changes = new TerminalChanges({ modes: new Map(), colours: new Map() });
    let release: (() => void) | undefined;
    const onSent = (forward: (given: ViewerInput) => void): void => {
      const type = (bytes: Buffer): void => forward({ base64: bytes.toString('base64') });
      const resize = (): void => forward({ size: sizeNow() });
      output.on('resize', resize).on('error', leave);
      if (input.isTTY) {
        makeRaw(input);
        input.on('data', type).on('end', leave).on('error', leave).resume();
      }
      release = () => {
        output.off('resize', resize);
        if (input.isTTY) input.off('data', type).setRawMode(false).pause();
      };
    };
    const onEvent = (base64: string): Promise<void> | undefined => {
      const bytes = Buffer.from(base64, 'base64');
      changes.note(bytes);
      if (gone.signal.aborted || output.write(bytes)) return undefined;
      return Promise.allSettled([once(output, 'drain')]).then(() => undefined);
    };

    const viewer = {
      task,
      readOnly,
      follow,
      hasKeyboard: Boolean(input.isTTY),
      size: output.isTTY ? sizeNow() : null,
    };
    const signal = AbortSignal.any([options.signal, gone.signal]);
    try {
      return await call(nomad, entry, 'attach', viewer, { onSent, onEvent, signal });
    } catch (error) {
      if (release && output.isTTY)
        output.write(`${changes.undo()}${changes.undoNotices()}\x1b[999;1H\r\n\x1b[23;0t`);
      throw error;
    } finally {
      release?.();
    }
  });
}
