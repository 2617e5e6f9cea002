/** Whether any of these options is among the arguments, alone or as `--name=value`. */
export function hasOption(args: readonly string[], ...names: string[]): boolean {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  return args.slice(0, end).some((word) => names.includes(word.replace(/=.*/s, '')));
}

/** How many of the words after it an option takes. */
export type Arity = 'none' | 'one' | 'optional' | 'many';

/** An option with its values, or an operand. */
export interface Argument {
  /** Null for an operand. */
  name: string | null;
  values: string[];
  /** Where its words are among all. */
  indexes: number[];
}

/** Reads a command line as the coding agents' parsers do. `wholeOptions` are never clusters, though some may look it. */
export function parseArguments(
  args: readonly string[],
  arityOf: (option: string) => Arity,
  wholeOptions: readonly string[] = [],
): Argument[] {
  const parsed: Argument[] = [];
  let open: Argument | undefined;
  let hasEnded = false;
  for (const [index, word] of args.entries()) {
    const arity = open?.name ? arityOf(open.name) : 'none';
    const isOption = !hasEnded && /^-./s.test(word);
    if (open && (arity === 'one' || (arity !== 'none' && !isOption))) {
      open.values.push(word);
      open.indexes.push(index);
      if (arity !== 'many') open = undefined;
    } else if (isOption) {
      hasEnded = word === '--';
      const split = wholeOptions.includes(word) ? [{ name: word, values: [] }] : splitOptions(word, arityOf);
      const options = split.map((option) => ({ ...option, indexes: [index] }));
      parsed.push(...options);
      open = hasEnded ? undefined : options.find((one) => one === options.at(-1) && one.values.length === 0);
    } else parsed.push({ name: null, values: [word], indexes: [index] });
  }
  return parsed;
}

/** `--name=value` is one option, and `-abvalue` two. */
function splitOptions(word: string, arityOf: (option: string) => Arity): Omit<Argument, 'indexes'>[] {
  const [, name = word, rest] = /^(--[^=]+)=(.*)$/s.exec(word) ?? /^(-[^-])=?(.+)$/s.exec(word) ?? [];
  if (rest === undefined) return [{ name, values: [] }];
  const isCluster = name.length === 2 && arityOf(name) === 'none' && /^[a-z]{1,8}$/i.test(rest);
  return isCluster
    ? [{ name, values: [] }, ...splitOptions(`-${rest}`, arityOf)]
    : [{ name, values: [rest] }];
}

/** Each use of any of these options, in order. */
export function optionsNamed(parsed: Argument[], ...names: string[]): Argument[] {
  return parsed.filter(({ name }) => name !== null && names.includes(name));
}

/** The value that counts, which is the last. */
export function optionValue(parsed: Argument[], ...names: string[]): string | undefined {
  return optionsNamed(parsed, ...names).at(-1)?.values[0];
}

/** Where the words of all these are among the arguments. */
export function indexesOf(...groups: Argument[][]): number[] {
  return groups.flat().flatMap(({ indexes }) => indexes);
}

export function operandsOf(parsed: Argument[]): Argument[] {
  return parsed.filter(({ name }) => name === null);
}

/** The first operand, unless it comes after `--`. */
export function firstWord(parsed: Argument[]): string | undefined {
  return parsed.find(({ name }) => name === null || name === '--')?.values[0];
}
