import { TurnReader, type TurnText } from '../../adapters/turn-reader.js';
import { type ErrorCode, TenureError } from '../../base/errors.js';
import { toFailure } from '../../base/result.js';
import { toPlainLine } from '../../base/text.js';
import { sleep, throwIfAborted } from '../../base/time.js';
import { monotonicMs } from '../../platform/clocks.js';
import { MAX_MESSAGE_LENGTH } from '../../runtime/activity/activity.js';
import { isSlashCommand } from '../../runtime/activity/prompt-text.js';
import type { Reply } from '../../runtime/keeper/protocol.js';

const CHECK_EVERY_MS = 20;
// Claude Code writes its transcript some time after it reports a turn's end.
const WRITTEN_WITHIN_MS = 15_000;
// A command may start no turn of the model, and an error may have left no trace.
const BRIEF_PATIENCE_MS = 2500;

export interface AnswerFields {
  /** The turn's whole last message. Null for a program without an adapter, for a command, and with `answerError`. */
  answer: string | null;
  /** Why the answer could not be read. The turn itself has ended well. */
  answerError: { code: ErrorCode; message: string } | null;
}

interface Asked {
  text: string;
  /** On the monotonic clock. */
  deadlineMs: number;
  signal: AbortSignal;
}

export async function answerOf(reply: Reply<'prompt'>, asked: Asked): Promise<AnswerFields> {
  if (!reply.hasAdapter || !reply.hasBegun) return { answer: null, answerError: null };
  const isCommand = isSlashCommand(asked.text);
  try {
    const { answer } = await readTurn(reply, asked, isCommand ? BRIEF_PATIENCE_MS : WRITTEN_WITHIN_MS);
    return { answer, answerError: null };
  } catch (error) {
    throwIfAborted(asked.signal);
    const { code, message } = toFailure('', error);
    return {
      answer: null,
      answerError: isCommand && code === 'unknown-transcript' ? null : { code, message },
    };
  }
}

/** Codex says only in its transcript what went wrong. The turn has failed whether or not that can be read. */
export async function errorTextOf(reply: Reply<'prompt'>, asked: Asked): Promise<string | undefined> {
  const [read] = await Promise.allSettled([readTurn(reply, asked, BRIEF_PATIENCE_MS)]);
  return (
    (read.status === 'fulfilled' && toPlainLine(read.value.error ?? '', MAX_MESSAGE_LENGTH)) || undefined
  );
}

async function readTurn(
  { conversation, offset, typedAt, activity }: Reply<'prompt'>,
  { text, deadlineMs, signal }: Asked,
  patienceMs: number,
): Promise<TurnText> {
  const notFound = (where: string): TenureError =>
    new TenureError(
      'unknown-transcript',
      `The turn was not found in ${where}. Upgrade tenure, or read the screen with peek.`,
    );
  if (!conversation || !typedAt) throw notFound('any transcript that tenure knows of');
  const reader = new TurnReader({ conversation, offset, text, typedAt, endedAt: activity.since });
  for (const untilMs = performance.now() + patienceMs; ; await sleep(CHECK_EVERY_MS, signal)) {
    const turn = reader.read();
    if (turn) return turn;
    if (monotonicMs() > deadlineMs)
      throw new TenureError(
        'timeout',
        'The turn has ended, but its answer was not in the transcript in time.',
      );
    if (performance.now() > untilMs)
      throw notFound(conversation.transcript ?? `a transcript under ${conversation.home}`);
  }
}
