import type { Adapter } from '../../adapters/adapter.js';
import { Refused } from '../keeper/protocol.js';
import { encodePaste } from '../pty/keys.js';

// A line that the kernel edits is cut off here.
const LONGEST_PLAIN_LINE_BYTES = 4095;

/** A slash command is for the program itself, and need not start a turn. */
export function isSlashCommand(text: string): boolean {
  return /^\/[\w:-]+(\s|$)/.test(text);
}

/** The bytes that put `text` into the program's prompt, without Enter. Throws if no bytes can. */
export function encodePrompt(text: string, adapter: Adapter | undefined, isBracketed: boolean): string {
  // Any of these would act as a key. Unicode has a picture for each.
  const plain = text
    .replace(/\r\n?/g, '\n')
    .trimEnd()
    .replace(/[\x00-\x08\x0b-\x1f\x7f]/g, (key) =>
      String.fromCharCode(0x2400 + Math.min(key.charCodeAt(0), 0x21)),
    );
  if (!isBracketed) {
    if (!plain.includes('\n') && Buffer.byteLength(plain) <= LONGEST_PLAIN_LINE_BYTES)
      return plain.replaceAll('\t', ' ');
    const message = `it takes no pastes, so a prompt must be one line of at most ${LONGEST_PLAIN_LINE_BYTES} bytes`;
    throw new Refused({ code: 'failed', message });
  }
  if (!adapter) return encodePaste(plain, true);
  // A first "!" would run it in a shell. Enter after "@name" or "/name" picks from a list, and after "\" adds a line.
  const guarded = `${plain.startsWith('!') ? ' ' : ''}${plain}${/(^|\s)[@$/#:]\S*$|\\$/.test(plain) ? ' ' : ''}`;
  return adapter
    .toPastes(guarded)
    .map((piece) => encodePaste(piece, true))
    .join('');
}
