import { simpleCommands } from '../../adapters/shell-words.js';

const QUOTED = /\\.|'[^']*'|"(?:[^"\\`]|\\.)*"/gs;
// Pipes, background jobs, groups, functions and here-documents all need their shell to the end.
const NEEDS_SHELL = /[(){}`#'"]|<<|(?<!\|)\|(?!\|)|(?<![&<>])&(?!&)/;
const SHELL_WORDS = new Set(
  `! . : [ [[ alias bg break builtin case cd command continue declare do done echo elif else esac eval exec exit export
  false fg fi for getopts hash if jobs kill let local printf pwd read readonly return select set shift source test then
  time times trap true type typeset ulimit umask unalias unset until wait while`.split(/\s+/),
);
// After these the last word may be a function, or there may be a trap to run.
const CHANGES_SHELL = ['.', 'source', 'eval', 'trap', 'alias', 'coproc'];

/**
 * At a shutdown systemd signals all of a scope at once, and a shell that ends hangs up the program that it waits for.
 * So the shell becomes the last program of a plain list, as bash does by itself. Any other command stays as it is.
 */
export function withoutWaitingShell(command: string): string {
  if (NEEDS_SHELL.test(command.replace(QUOTED, '').replace(/\$\{\w+\}/g, ''))) return command;
  const programs = simpleCommands(command).map((words) => words.find(({ text }) => !/^\w+=/.test(text)));
  const last = programs.at(-1);
  if (!last || SHELL_WORDS.has(last.text) || /^[-$]/.test(last.text)) return command;
  if (programs.some((program) => CHANGES_SHELL.includes(program?.text ?? ''))) return command;
  return `${command.slice(0, last.start)}exec ${command.slice(last.start)}`;
}
