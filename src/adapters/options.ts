import { homedir } from 'node:os';
import type { Environment } from '../spec/expand.js';

/** Whether any of these options is among the arguments, alone or as `--name=value`. */
export function hasOption(args: readonly string[], ...names: string[]): boolean {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  return args.slice(0, end).some((word) => names.includes(word.replace(/=.*/s, '')));
}

/** The first word that is neither an option nor the value of one that matches `takesValue`. */
export function firstOperand(args: readonly string[], takesValue: RegExp): string | undefined {
  for (let index = 0; index < args.length && args[index] !== '--'; index += 1) {
    const word = args[index] ?? '';
    if (!word.startsWith('-')) return word;
    if (takesValue.test(word)) index += 1;
  }
  return undefined;
}

export function homeFolder(environment: Environment): string {
  return environment.get('HOME') || homedir();
}
