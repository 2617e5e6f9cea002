import type { ShownDialog } from '../../adapters/screen.js';
import type { ToolCall } from '../../adapters/transcript-item.js';
import { withoutSpaces } from '../prompts/matching.js';

export interface Request {
  text: string;
  /** The call that it is about, if the transcript has it. */
  callId: string | undefined;
}

/**
 * What a dialog asks, whole. The screen wraps a command, and cuts a long one, so the transcript's is better. But a
 * hook may have changed it since, so it counts only where it agrees with the screen.
 */
export function requestOf({ above, detail, below, isCut }: ShownDialog, calls: ToolCall[]): Request {
  const shown = withoutSpaces(detail.join(''));
  const agreeing = calls.filter(({ command }) => {
    const whole = withoutSpaces(command ?? '');
    return shown !== '' && (isCut ? whole.includes(shown) : whole === shown);
  });
  const [first] = agreeing;
  if (first?.command !== undefined && agreeing.every(({ command }) => command === first.command))
    return { text: [...above, first.command, ...below].join('\n'), callId: first.id };

  const text = [...above, detail.join('\n').trimEnd(), ...below].filter(Boolean).join('\n');
  if (!isCut) return { text, callId: undefined };
  const candidates = (agreeing.length > 0 ? agreeing : calls).map(({ request }) => request);
  const rest =
    candidates.length > 0
      ? ['[Its screen shows only a part. These calls are under way:]', ...candidates]
      : ['[Its screen shows only a part, and tenure cannot read the rest.]'];
  return { text: [text, ...rest].join('\n'), callId: undefined };
}
