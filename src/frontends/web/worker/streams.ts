import type { JournalEvent } from '../../../catalog/journal.js';
import { loadOperation } from '../../../operations/table/entry.js';
import type { Result } from '../../../operations/table/operation.js';
import { perform } from '../../../operations/table/perform.js';
import { remoteTerminal, type ViewerInput } from '../../../operations/terminal/remote-terminal.js';
import type { TranscriptEntry } from '../../../operations/turns/transcript.js';
import { flushOutput, writeJsonLine } from '../../cli/output.js';
import type { StreamMessage } from '../messages.js';
import type { Order } from './order.js';

type OrderOf<Type> = Extract<Order, { type: Type }>;

const emit: (message: StreamMessage) => void = writeJsonLine;

async function run(command: string, options: object): Promise<Result> {
  return perform(command, await loadOperation(command), options, { environment: process.env });
}

export function followEvents({ options }: OrderOf<'events'>, signal: AbortSignal): Promise<Result> {
  const onEvent = (event: JournalEvent): void => emit({ type: 'event', event });
  return run('events', { ...options, followUntil: signal, onEvent });
}

/** Its first message has the last entries so far, and each later one a new entry. */
export function followTranscript(
  { options, last }: OrderOf<'transcript'>,
  signal: AbortSignal,
): Promise<Result> {
  let past: TranscriptEntry[] | undefined = [];
  let earlier = 0;
  return run('transcript', {
    ...options,
    signal,
    follow(entry: TranscriptEntry) {
      if (!past) return emit({ type: 'entry', entry });
      if (past.push(entry) > last && past.shift()) earlier += 1;
    },
    onCaughtUp() {
      emit({ type: 'transcript', entries: past ?? [], earlier });
      past = undefined;
    },
  });
}

export async function takeOver(
  { options, size }: OrderOf<'terminal'>,
  signal: AbortSignal,
  onInput: (take: (given: ViewerInput) => void) => void,
): Promise<Result> {
  const terminal = remoteTerminal({ hasKeyboard: true, size }, (base64) => {
    emit({ type: 'output', base64 });
    return flushOutput();
  });
  onInput(terminal.take);
  // At a phone's size, a coding agent's screen can no longer be read by tenure.
  return run('attach', { ...options, ...terminal.streams, lendsSize: true, signal }).finally(terminal.end);
}
