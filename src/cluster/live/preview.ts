import { messageOf } from '../../base/errors.js';
import type { LiveTerminal } from '../../operations/watch/row.js';
import type { PreviewListener } from '../../operations/watch/source.js';
import type { Size } from '../../runtime/screen/grid.js';
import { call } from '../calls/call.js';
import type { PreviewEvent } from '../node/terminals.js';
import type { Nomad } from '../nomad/http.js';
import type { Entry } from '../store/entry.js';

// Rows that the selection only passes are not worth a process on their node.
const DELAY_MS = 150;
const RETRY_MS = 2000;

/** Streams a terminal from its node, and asks again if the way there is lost. */
export function watchTerminal(
  nomad: Nomad,
  findOwner: () => Entry | undefined,
  { runtimeId, tag, keeperTag }: LiveTerminal,
  size: Size,
  { output, problem }: PreviewListener,
): { close(): void } {
  const over = new AbortController();
  const onEvent = (event: PreviewEvent): void => {
    if (over.signal.aborted) return;
    if ('problem' in event) problem(event.problem);
    else output(Buffer.from(event.base64, 'base64'), event.isRepaint);
  };
  const watch = async (): Promise<void> => {
    const entry = findOwner();
    const options = { terminal: { runtimeId, tag, keeperTag }, size };
    try {
      if (entry) await call(nomad, entry, 'preview', options, { onEvent, signal: over.signal });
    } catch (error) {
      onEvent({ problem: messageOf(error) });
    }
    if (!over.signal.aborted) timer = setTimeout(() => void watch(), RETRY_MS);
  };
  let timer = setTimeout(() => void watch(), DELAY_MS);
  return { close: () => (clearTimeout(timer), over.abort()) };
}
