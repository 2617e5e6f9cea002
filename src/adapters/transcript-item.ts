import type { ApiFault } from './api-fault.js';

export type TranscriptRole = 'user' | 'assistant' | 'tool' | 'note' | 'error';

/** Something that was said. `tenure transcript` shows these. */
interface Said {
  role: TranscriptRole;
  text: string;
  /** Items with the same one belong to one turn. */
  turnId?: string | undefined;
  /** The program handled it by itself, without the model. */
  isCommand?: boolean;
  /** A prompt that was slipped into a turn under way. */
  isWithinTurn?: boolean;
  /** Why the model stopped here: it had finished, it ran out of tokens, or it waits for its calls. */
  stop?: 'finished' | 'cut-short' | 'for-calls' | undefined;
  /** For a tool that is shown only when it has ended, which may be after the answer. */
  callId?: string | undefined;
  /** For an error that may pass. */
  fault?: ApiFault | undefined;
}

export interface ToolCall {
  id: string;
  /** The tool's name and all its input. */
  request: string;
  /** If the tool is a shell. */
  command: string | undefined;
}

/** One that the model has asked without waiting for the answer. */
export interface Question {
  title: string;
  options: string[];
}

/** What only tells how the turns went. */
type Mark =
  /**
   * `isAfterLimit`: the program goes on by itself, since a usage limit has been reset. `isWithinTurn`: only if none is
   * under way.
   */
  | { role: 'turn-start'; turnId?: string | undefined; isAfterLimit?: boolean; isWithinTurn?: boolean }
  /** When the usage limit that is full will be reset; null if none is. */
  | { role: 'limit-reset'; resetsAtMs: number | null }
  /** `isProvisional`: the model has finished, but the program may have it go on, and marks no other end. */
  | { role: 'turn-end'; isInterrupted?: boolean; isProvisional?: boolean }
  /** It takes back a provisional end, as the model's next words or call do. */
  | { role: 'turn-goes-on' }
  /** The program did not take a prompt. */
  | { role: 'refusal'; reason: string }
  /** A subagent's may need an approval too, but is no part of a turn. */
  | { role: 'call'; call: ToolCall; isOfSubagent?: boolean }
  /** The call waits for no approval any more. */
  | { role: 'call-decided'; id: string; isRunning?: boolean }
  /** The call's command may outlive its turn. */
  | { role: 'job'; id: string; callId: string }
  /** A subagent works in the background, and the turn goes on when it reports. */
  | { role: 'helper'; id: string }
  /** A subagent works in the background, and no turn waits for it. */
  | { role: 'subagent'; id: string; name: string }
  /** A job or a subagent has ended. */
  | { role: 'work-end'; id: string; isStopped?: boolean }
  /** The program has killed the commands that ran in the background. */
  | { role: 'jobs-end' }
  | { role: 'questions'; questions: Question[] };

/** What one line of a transcript says. `at` is in ISO 8601. */
export type TranscriptItem = { at: string | null } & (Said | Mark);

/** The error of a turn whose last words are only a part of the answer. */
export const CUT_OFF = "the answer was cut off at the model's limit of output";
