import type { Adapter } from '../../adapters/adapter.js';
import { toPlainLine } from '../../base/text.js';
import { matches } from '../../spec/profile/pattern.js';
import { Refused } from '../keeper/protocol.js';
import { isSlashCommand } from '../prompts/matching.js';
import { encodeKey, encodePaste } from '../../base/keys.js';

// A line that the kernel edits is cut off here.
const LONGEST_PLAIN_LINE_BYTES = 4095;
// Each paste redraws the box, so a very long text goes as one all the same.
const MOST_PASTES = 500;
const ZERO_WIDTH_SPACE = '\u200b';
const SHIELD_LOOKS_AT = 1000;
// Programs trim what cannot be seen before they look for a command.
const UNSEEN_START = /^[\s\p{C}\p{M}\p{Default_Ignorable_Code_Point}\u2800]+/u;
// Quotes, brackets and list marks are no sigils.
const SIGIL = /^[!#$%&,./:;=>?@\\^|~]/;
const QUITS = /^(exit|quit|:w?q!?)[\s\p{C}]*$/u;
// Enter after "@name" or "/name" picks from a list, and after "\" adds a line.
const TAKES_ENTER = /(^|\s)[@$/#:]\S*$|\\$/;

/** How a program takes text. */
export interface TextInput {
  takesPastes(): boolean;
  /** Linux hands it whole lines, even those of a paste. */
  readsLines(): boolean;
}

/** The bytes that put `text` into the program's prompt, without Enter. Throws if no bytes can. */
export function encodePrompt(text: string, adapter: Adapter | undefined, input: TextInput): string {
  const plain = withoutKeys(text);
  const rules = adapter?.profile.prompt;
  const isShielded =
    input.takesPastes() && matches(rules?.shield, plain.trimStart().slice(0, SHIELD_LOOKS_AT));
  if (!rules?.exactCommands && !isShielded) refuseHiddenCommand(plain);
  if (!rules || !input.takesPastes()) return encodeForAnyProgram(plain, input);
  const seen = plain.replace(UNSEEN_START, '');
  const sigil = rules.refuse?.find((start) => seen.startsWith(start));
  if (sigil !== undefined)
    throw new Refused({
      code: 'usage',
      message: `${adapter?.title} would run a prompt that starts with ${sigil} as a command. Put a word before it, or give a command with send`,
    });
  const isSpaced = rules.spaceBefore?.some((start) => plain.startsWith(start));
  const before = isShielded ? ZERO_WIDTH_SPACE : isSpaced ? ' ' : '';
  const pastes = toPastes(withRoomForEnter(before + plain), rules.longestPaste);
  const lastKeys = adapter?.profile.keys?.['before-enter'] ?? [];
  return [
    ...pastes.map((piece) => encodePaste(piece, true)),
    ...lastKeys.map((key) => encodeKey(key, false) ?? key),
  ].join('');
}

/** With a limit, each paste is also one line at most. */
function toPastes(text: string, longest: number | undefined): string[] {
  const pieces =
    longest === undefined ? [text] : (text.match(new RegExp(`[^\\n]{1,${longest}}\\n?|\\n`, 'gu')) ?? []);
  return pieces.length > MOST_PASTES ? [text] : pieces;
}

/** A control character would act as a key. Unicode has a picture for each. */
export function withoutKeys(text: string): string {
  return text
    .replace(/\r\n?/g, '\n')
    .trimEnd()
    .replace(/[\x00-\x08\x0b-\x1f\x7f]/g, (key) =>
      String.fromCharCode(0x2400 + Math.min(key.charCodeAt(0), 0x21)),
    );
}

function refuseHiddenCommand(text: string): void {
  const seen = text.replace(UNSEEN_START, '');
  if (!QUITS.test(seen) && (seen === text || !isSlashCommand(seen))) return;
  throw new Refused({
    code: 'usage',
    message: `its program may run ${toPlainLine(seen, 20)} as a command. Put a word before it, or give a command with send`,
  });
}

function encodeForAnyProgram(text: string, input: TextInput): string {
  // Some programs end a line at Unicode's separators too, and a C1 control can end a paste.
  const plain = text.replace(/[\x85\u2028\u2029]/g, '\n').replace(/[\x80-\x9f]/g, '\ufffd');
  const [, ...laterLines] = plain.split('\n');
  const laterSigil = laterLines.map(sigilOf).find(Boolean);
  const sigil = sigilOf(plain) ?? (laterSigil && input.readsLines() ? laterSigil : undefined);
  if (sigil)
    throw new Refused({
      code: 'usage',
      message: `for all that tenure knows, its program may run a line that starts with ${sigil} as a command. Put a word before it, or give a command with send`,
    });
  if (input.takesPastes()) return encodePaste(withRoomForEnter(plain), true);
  if (laterLines.length === 0 && Buffer.byteLength(plain) <= LONGEST_PLAIN_LINE_BYTES)
    return plain.replaceAll('\t', ' ');
  const message = `it takes no pastes, so a prompt must be one line of at most ${LONGEST_PLAIN_LINE_BYTES} bytes`;
  throw new Refused({ code: 'failed', message });
}

/** A full-width sign counts as its plain twin, which some programs take it for. */
export function sigilOf(text: string): string | undefined {
  const seen = text.replace(UNSEEN_START, '');
  return SIGIL.exec(seen.replace(/^[\uff01-\uff5e]/, (wide) => wide.normalize('NFKC')))?.[0];
}

function withRoomForEnter(text: string): string {
  return TAKES_ENTER.test(text) ? `${text} ` : text;
}
