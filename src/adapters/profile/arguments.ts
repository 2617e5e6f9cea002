import type { ArgumentClass, Profile } from '../../spec/profile/profile.js';
import {
  type Argument,
  type Arity,
  firstWord,
  indexesOf,
  operandsOf,
  optionsNamed,
  optionValue,
  parseArguments,
} from '../options.js';

/** The prompt among a program's arguments. */
export interface FirstPrompt {
  text: string;
  /** Of all the words that belong to it, such as its images. */
  indexes: number[];
}

const ARITIES: [ArgumentClass, Arity][] = [
  ['optional-value', 'optional'],
  ['many-values', 'many'],
  ['one-value', 'one'],
  ['no-value', 'none'],
];
const WITH_COMMANDS: ArgumentClass[] = [
  'server',
  'chore',
  'one-shot',
  'resumes',
  'cannot-resume',
  'elsewhere',
];
const OPERAND = 'operand';

/** A listed word that ends in `*` stands for all that start that way. */
export function isListed(word: string, list: readonly string[] = []): boolean {
  return list.some((one) => (one.endsWith('*') ? word.startsWith(one.slice(0, -1)) : word === one));
}

/** What a program's command line means, by its profile. */
export class ArgumentRules {
  constructor(private readonly lists: Profile['arguments'] = {}) {}

  /** A word after an option that is not listed is taken for its value, and so never for a prompt. */
  parse(args: readonly string[]): Argument[] {
    return parseArguments(
      args,
      (option) => ARITIES.find(([name]) => isListed(option, this.lists?.[name]))?.[1] ?? 'optional',
      Object.values(this.lists ?? {})
        .flat()
        .filter((word) => /^-[a-z]+$/i.test(word)),
    );
  }

  listed(name: ArgumentClass): {
    words: string[];
    options: string[];
    commands: string[];
    variables: string[];
  } {
    const words = this.lists?.[name] ?? [];
    return {
      words,
      options: words.filter((word) => word.startsWith('-')),
      commands: words.filter((word) => !/^[-$]/.test(word) && word !== OPERAND),
      variables: words.flatMap((word) => (word.startsWith('$') ? word.slice(1) : [])),
    };
  }

  commandOf(args: readonly string[]): string | undefined {
    const word = firstWord(this.parse(args)) ?? '';
    return WITH_COMMANDS.some((name) => isListed(word, this.listed(name).commands)) ? word : undefined;
  }

  /** Whether they have an option, a `--name=value`, a subcommand or a pair of subcommands of any of these classes. */
  has(args: readonly string[], ...names: ArgumentClass[]): boolean {
    const parsed = this.parse(args);
    const command = firstWord(parsed);
    const given = parsed.flatMap(({ name, values }) =>
      name === null ? `${command} ${values.join()}` : [name, `${name}=${optionValue(parsed, name)}`],
    );
    if (operandsOf(parsed).length > 0 && this.commandOf(args) === undefined) given.push(OPERAND);
    return (
      names.some((name) => given.some((word) => isListed(word, this.lists?.[name]))) ||
      (command !== undefined && names.some((name) => isListed(command, this.listed(name).commands)))
    );
  }

  isInteractive(args: readonly string[]): boolean {
    return !this.has(args, 'server', 'chore', 'one-shot');
  }

  /** It does one job and ends, so a second launch would do the job twice. */
  isOneShot(args: readonly string[]): boolean {
    return !this.has(args, 'server') && !this.isInteractive(args);
  }

  /** The job is the model's work, and no chore such as printing a version. */
  isModelJob(args: readonly string[]): boolean {
    return this.has(args, 'one-shot');
  }

  /** They have it go on with an earlier conversation of their own choice. */
  choosesConversation(args: readonly string[]): boolean {
    return this.isInteractive(args) && this.has(args, 'resumes');
  }

  /** False if they choose the conversation themselves, or start none. */
  canResume(args: readonly string[]): boolean {
    return this.isInteractive(args) && !this.has(args, 'resumes', 'cannot-resume');
  }

  firstPrompt(args: readonly string[]): FirstPrompt | undefined {
    if (!this.isInteractive(args) || this.has(args, 'cannot-resume')) return undefined;
    const parsed = this.parse(args);
    const { options, words } = this.listed('first-prompt');
    const operands = words.includes(OPERAND) ? operandsOf(parsed).slice(this.commandOf(args) ? 1 : 0) : [];
    const given = [...optionsNamed(parsed, ...options), ...operands];
    if (given.length === 0) return undefined;
    const text = given.flatMap(({ values }) => values).join(' ');
    return { text, indexes: indexesOf(given, operands.length > 0 ? optionsNamed(parsed, '--') : []) };
  }
}
