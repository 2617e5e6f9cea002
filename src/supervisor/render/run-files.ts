import { basename, extname } from 'node:path';
import { parse as parseToml, TomlError } from 'smol-toml';
import { ASSIGNMENT, SHELL, simpleCommands } from '../../adapters/shell-words.js';
import { canonical, readJson } from './json.js';
import { Refusal } from './refusal.js';

const COMMAND_KEYS = ['command', 'notify'];
/** These neither make a file nor decide whether the next command is meant to run. */
const PREPARATIONS = ['cd', 'set', 'export'];
const INTERPRETER = /^(\.|source|python[\d.]*|ruby|perl)$/;
/** These take other things too, such as a name without its ending. */
const RUNNER = /^(node|bun|tsx|uv)$/;

export interface RunFile {
  word: string;
  /** It is started itself, and not through an interpreter. */
  isProgram: boolean;
}

/**
 * The files that a shell script, or the commands in JSON or TOML settings, are certain to run. A wrong guess would
 * hold a launch, so that is only the first program of each, and the script that it is given.
 */
export function filesRunBy(text: string, isFile: (word: string) => boolean): RunFile[] {
  if (/^#!.*[/ ](ba|da|z)?sh\b/.test(text)) return filesOf(firstCommand(text));
  const files: RunFile[] = [];
  const values = [readSettings(text)];
  for (const value of values) {
    if (typeof value !== 'object' || value === null) continue;
    const args = 'args' in value ? wordsOf(value.args) : [];
    for (const [key, member] of Object.entries(value as Record<string, unknown>)) {
      values.push(member);
      if (!COMMAND_KEYS.includes(key)) continue;
      // Where no shell reads the command, as with a server's, its path may hold a space.
      const argv = typeof member === 'string' && !isFile(member) ? firstCommand(member) : wordsOf(member);
      files.push(...filesOf([...argv, ...args]));
    }
  }
  return files;
}

/** Undefined for a text of any other kind. */
function readSettings(text: string): unknown {
  try {
    const isJson = /^\s*(\{|\[\s*\{|\/[/*])/.test(text);
    if (!isJson) return parseToml(text, { integersAsBigInt: 'asNeeded' });
    return JSON.parse(canonical(readJson(text).value ?? 'null'));
  } catch (error) {
    if ([SyntaxError, TomlError, Refusal].some((kind) => error instanceof kind)) return undefined;
    throw error;
  }
}

function wordsOf(value: unknown): string[] {
  return [value].flat().filter((word) => typeof word === 'string');
}

function firstCommand(script: string): string[] {
  for (const command of simpleCommands(script)) {
    const words = command.map(({ text }) => text);
    const at = words.findIndex((word) => word !== 'exec' && !ASSIGNMENT.test(word));
    if (at >= 0 && !PREPARATIONS.includes(words[at] ?? '')) return words.slice(at);
  }
  return [];
}

function filesOf([program = '', ...args]: string[]): RunFile[] {
  const name = basename(program);
  const script = args[args[0] === 'run' && RUNNER.test(name) ? 1 : 0] ?? '';
  const isRun = SHELL.test(name) || INTERPRETER.test(name) || (RUNNER.test(name) && extname(script) !== '');
  return [{ word: program, isProgram: true }, ...(isRun ? [{ word: script, isProgram: false }] : [])];
}
