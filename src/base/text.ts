import { stripVTControlCharacters } from 'node:util';
import { INVISIBLE } from './invisible.js';

export { escapeControls } from './invisible.js';

/** JSON that is safe to print. `JSON.stringify` escapes only the controls below the space. */
export function toPrintableJson(value: unknown, indent?: number): string {
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value, null, indent).replace(INVISIBLE, (character) =>
    character === '\n' ? character : character.split('').map(escapeUnit).join(''),
  );
}

/** What a program reported, as one line of at most `length` characters with no control character. */
export function toPlainLine(text: string, length: number): string {
  const characters = [
    ...text
      .slice(0, 8 * length)
      .replace(INVISIBLE, ' ')
      .replace(/\s+/g, ' ')
      .trim(),
  ];
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : characters.join('');
}

export function shellQuote(word: string): string {
  // zsh takes =name for the path of a program.
  return /^(?!=)[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** A command line that the user can paste into a shell. */
export function shellCommand(...words: string[]): string {
  return words.map(shellQuote).join(' ');
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** For sorting by code units, which is the same in every locale. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** The first few, as in "a, b, c and 2 more". */
export function listSome(names: string[], most = 3): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
}

/** The end of a program's output, as one line for a message. */
export function lastLines(output: string, most = 10): string {
  const lines = stripVTControlCharacters(output).split(/[\r\n]+/);
  return lines
    .map((line) => toPlainLine(line, 500))
    .filter(Boolean)
    .slice(-most)
    .join(' | ');
}
