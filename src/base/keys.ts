const PLAIN_KEYS = new Map(
  Object.entries({
    enter: '\r',
    tab: '\t',
    'shift-tab': '\x1b[Z',
    escape: '\x1b',
    esc: '\x1b',
    space: ' ',
    backspace: '\x7f',
    insert: '\x1b[2~',
    delete: '\x1b[3~',
    'page-up': '\x1b[5~',
    'page-down': '\x1b[6~',
    ...Object.fromEntries([...'PQRS'].map((letter, index) => [`f${index + 1}`, `\x1bO${letter}`])),
    ...Object.fromEntries([...'PQRS'].map((letter, index) => [`ctrl-f${index + 1}`, `\x1b[1;5${letter}`])),
    ...Object.fromEntries(
      [15, 17, 18, 19, 20, 21, 23, 24].flatMap((code, index): [string, string][] => [
        [`f${index + 5}`, `\x1b[${code}~`],
        [`ctrl-f${index + 5}`, `\x1b[${code};5~`],
      ]),
    ),
  }),
);

const CURSOR_KEYS = new Map(
  Object.entries({ up: 'A', down: 'B', right: 'C', left: 'D', home: 'H', end: 'F' }),
);

export const KEY_NAMES =
  'enter, tab, shift-tab, escape, space, backspace, insert, delete, up, down, left, right, home, end, page-up, page-down, f1 to f12, ctrl-f1 to ctrl-f12, ctrl-<letter>, alt-<letter>';

/** What a terminal sends for a key; undefined if there is no such key. */
export function encodeKey(name: string, applicationCursorKeys: boolean): string | undefined {
  const cursor = CURSOR_KEYS.get(name);
  if (cursor) return `\x1b${applicationCursorKeys ? 'O' : '['}${cursor}`;
  if (/^ctrl-[a-z@[\\\]^_]$/.test(name)) return String.fromCharCode(name.charCodeAt(5) & 0x1f);
  if (/^alt-[!-~]$/.test(name)) return `\x1b${name.slice(4)}`;
  return PLAIN_KEYS.get(name);
}

/** What a terminal sends for pasted text. */
export function encodePaste(text: string, bracketed: boolean): string {
  // An escape in the text could end the paste early and turn the rest into keystrokes.
  const plain = text.replaceAll('\x1b', '\u241b').replace(/\r?\n/g, '\r');
  return bracketed ? `\x1b[200~${plain}\x1b[201~` : plain;
}
