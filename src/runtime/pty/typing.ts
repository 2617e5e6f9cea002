import { sleep } from '../../base/time.js';
import { Refused, type TerminalInput } from '../keeper/protocol.js';
import { BRACKETED_PASTE, CURSOR_KEYS, type Modes } from '../screen/modes.js';
import type { Keys } from './input-queue.js';
import { encodeKey, encodePaste } from '../../base/keys.js';

// Codex takes an Enter within 120 ms of text for a line break in a paste.
const KEY_AFTER_TEXT_MS = 200;
// Full-screen programs take keys that arrive in one read for a paste, and an escape before a letter for Alt.
export const AFTER_KEY_MS = 50;
// A program that does not read must not keep `send` from returning.
const DELIVERY_PATIENCE_MS = 2000;

/** How long a part of a `send` waits after the keys before it. */
function gapBefore(input: TerminalInput[], index: number): number {
  const isAfterText = index === 0 || !('key' in (input[index - 1] ?? {}));
  return isAfterText && 'key' in (input[index] ?? {}) ? KEY_AFTER_TEXT_MS : AFTER_KEY_MS;
}

/** What a terminal in these modes would send. */
export function encodeInput(input: TerminalInput[], modes: Modes): Keys[] {
  return input.map((part, index) => {
    const gapMs = gapBefore(input, index);
    if ('text' in part) return { gapMs, data: Buffer.from(part.text) };
    if ('bytes' in part) return { gapMs, data: Buffer.from(part.bytes, 'base64') };
    if ('paste' in part)
      return { gapMs, data: Buffer.from(encodePaste(part.paste, modes.isOn(BRACKETED_PASTE))) };
    const sequence = encodeKey(part.key, modes.isOn(CURSOR_KEYS));
    if (sequence !== undefined) return { gapMs, data: Buffer.from(sequence) };
    throw new Refused({ code: 'unsupported', message: `its keeper does not know the key ${part.key}` });
  });
}

/** Whether the terminal took the keys in good time. Throws if it closed first. */
export async function isDelivered(typed: Promise<boolean>, keys: Keys[]): Promise<boolean> {
  const patienceMs = keys.reduce((sum, { gapMs = 0 }) => sum + gapMs, DELIVERY_PATIENCE_MS);
  const outcome = await Promise.race([typed, sleep(patienceMs)]);
  if (outcome === false) throw endedEarly();
  return outcome === true;
}

export function endedEarly(): Refused {
  return new Refused({ code: 'not-running', message: 'it ended before it had taken all the input' });
}
