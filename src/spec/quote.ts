const SHORT_ESCAPES = new Map([
  ['"', '\\"'],
  ['\\', '\\\\'],
  ['\n', '\\n'],
  ['\r', '\\r'],
  ['\t', '\\t'],
]);

const NEEDS_ESCAPE = /["\\\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g;

/** `text` as a quoted KDL string on one line. */
export function kdlString(text: string): string {
  const escape = (character: string): string =>
    SHORT_ESCAPES.get(character) ?? `\\u{${character.charCodeAt(0).toString(16)}}`;
  return `"${text.replace(NEEDS_ESCAPE, escape)}"`;
}

const LONGEST_EXCERPT = 60;

/** The user's text for a message: quoted, and cut short if it is long. */
export function excerpt(text: string): string {
  if (text.length <= LONGEST_EXCERPT) return kdlString(text);
  return kdlString(`${text.slice(0, LONGEST_EXCERPT).replace(/\p{Cs}$/u, '')}...`);
}
