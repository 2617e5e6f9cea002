import { basename } from 'node:path';
import { readArgv } from '../platform/invocation.js';
import { type Environment, expand } from '../spec/expand.js';
import type { Program } from '../spec/types.js';
import { ASSIGNMENT, assignmentsIn, fieldsOf, inShell, SHELL, simpleCommands } from './shell-words.js';

/* What a task, a script or a process runs, as far as its words tell. */

const ENDLESS_LOOP = /^(while (true|:|sleep .*|\[ 1 \])|until false)$/;
const SUBSTITUTION = /'[^']*'|\$\(([^()]*)\)/g;

export interface Command {
  argv: string[];
  /** With those that the script has set by then. */
  variables: Environment;
  isInEndlessLoop: boolean;
}

export function argvOf(program: Program, variables: Environment): string[] {
  return 'argv' in program ? program.argv.map((word) => expand(word, variables)) : inShell(program.command);
}

/** In the order in which they start, those inside `$(...)` included. */
export function commandsOf(script: string, inherited: Environment): Command[] {
  const openLoops: boolean[] = [];
  let variables = inherited;
  return simpleCommands(script).flatMap((words) => {
    const line = words.map(({ text }) => text).join(' ');
    const statement = line.replace(/^((do|then|else|\{) )+/, '');
    if (/^(while|until|for) /.test(statement)) openLoops.push(ENDLESS_LOOP.test(statement));
    else if (statement === 'done') openLoops.pop();

    const written = words.map(({ start, end }) => script.slice(start, end));
    const substituted = [...written.join(' ').matchAll(SUBSTITUTION)].flatMap(([, inner]) =>
      inner ? commandsOf(inner, variables) : [],
    );
    const argv = words.flatMap(({ text }, index) => {
      const fields = fieldsOf(written[index] ?? '', variables);
      if (!Array.isArray(fields)) return expand(text, variables);
      return ASSIGNMENT.test(text) ? fields.join(' ') : fields;
    });
    if (argv.every((word) => word === 'export' || ASSIGNMENT.test(word)))
      variables = new Map([...variables, ...assignmentsIn(argv)]);
    const commands = [...substituted, { argv, variables, isInEndlessLoop: false }];
    return openLoops.includes(true) ? commands.map((one) => ({ ...one, isInEndlessLoop: true })) : commands;
  });
}

/** A process's words from its program on. That of an interpreter is its script. */
export function commandOfProcess(pid: number): { argv: string[]; isScript: boolean } {
  const argv = readArgv(pid) ?? [];
  // A program that sets its title has all its words in the first.
  const words = argv.length === 1 ? (argv[0] ?? '').split(' ') : argv;
  const name = basename(words[0] ?? '');
  if (!SHELL.test(name) && !/^(node|bun)$/.test(name)) return { argv: words, isScript: false };
  const at = words.findIndex((word, index) => index > 0 && !word.startsWith('--'));
  return { argv: at < 0 ? [] : words.slice(at), isScript: true };
}
