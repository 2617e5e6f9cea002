import type { Environment } from '../spec/expand.js';
import type { Pairs } from '../spec/types.js';

/* Only enough of the shell's grammar to find a program's name and its arguments. Nothing is run. */

const TOKEN =
  /#.*|(?<redirection>\d*[<>]+[&|]?[ \t]*)?(?<word>(?:\$\([^()]*\)|[^\s'"\\|&;<>()]|\\[^\n]|'[^']*'|"(?:[^"\\]|\\[^])*")+)|\\\n|(?<operator>[^ \t])/g;

export const SHELL = /^(ba|da|z)?sh$/;
/** The word after it is a script. */
export const SCRIPT_FLAG = /^-[a-z]*c$/;
export const ASSIGNMENT = /^[A-Za-z_]\w*=/;

export function inShell(command: string): string[] {
  return ['/bin/sh', '-c', command];
}

/** The variables that those of these words set which have the form of an assignment. */
export function assignmentsIn(words: readonly string[]): Pairs {
  return words
    .filter((word) => ASSIGNMENT.test(word))
    .map((word) => [word.slice(0, word.indexOf('=')), word.slice(word.indexOf('=') + 1)]);
}

export interface Word {
  /** Without its quotes. */
  text: string;
  /** Offsets in the command. */
  start: number;
  end: number;
}

/** The words of each simple command in a script. */
export function simpleCommands(script: string): Word[][] {
  const commands: Word[][] = [[]];
  for (const { groups, index } of script.matchAll(TOKEN)) {
    const { word, redirection, operator } = groups ?? {};
    if (operator !== undefined) commands.push([]);
    else if (word !== undefined && redirection === undefined) {
      const text = word.replace(/\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs, '$1$2$3');
      commands.at(-1)?.push({ text, start: index, end: index + word.length });
    }
  }
  return commands.filter((words) => words.length > 0);
}

const PIECE =
  /\\(?<escaped>.)|'(?<literal>[^']*)'|(?<quote>")|\$(?:(?<bare>[A-Za-z_]\w*)|\{(?<braced>[A-Za-z_]\w*)\})|./sy;

/**
 * The arguments that a shell makes of one written word, given its variables. `one` or `any` says how many there will be,
 * if only the shell can tell what they are.
 */
export function fieldsOf(written: string, variables: Environment): string[] | 'one' | 'any' {
  const fields: string[] = [];
  let isQuoted = false;
  let isOpen = false;
  let isKnown = true;
  const add = (text: string): void => {
    fields.push((isOpen ? fields.pop() : '') + text);
    isOpen = true;
  };
  for (let at = 0; at < written.length;) {
    PIECE.lastIndex = at;
    const match = PIECE.exec(written);
    const piece = isQuoted && written[at] === "'" ? "'" : (match?.[0] ?? '');
    const { escaped, literal, quote, bare, braced } = (piece === match?.[0] && match.groups) || {};
    const value = variables.get(bare ?? braced ?? '');
    at += piece.length;
    if (quote) isQuoted = !isQuoted;
    if (value === undefined && /^[$`]/.test(piece)) {
      if (!isQuoted || written[at] === '@') return 'any';
      isKnown = false;
    } else if (value === undefined || isQuoted) {
      const isKept = isQuoted && !/["$`\\]/.test(escaped ?? '"');
      add(value ?? (quote ? '' : isKept ? piece : (escaped ?? literal ?? piece)));
    } else
      for (const part of value.match(/[ \t\n]+|[^ \t\n]+/g) ?? [])
        if (/^[ \t\n]/.test(part)) isOpen = false;
        else add(part);
  }
  return isKnown ? fields : 'one';
}
