/* Finds the paths that start with a variable in text of any kind: a script, JSON, TOML or prose. */

export interface Mention {
  variable: string;
  /** What may follow the variable's value, shortest first, since only the disk shows where a name with a space ends. */
  readings: string[];
  /** It is written as `$NAME`, rather than marked. */
  isDeferred: boolean;
  /** The first word of a JSON `command`. */
  isProgram: boolean;
}

const VARIABLE = /\uffff(\w+)\uffff|\$(\w+)|\$\{(\w+)\}/g;
/** After a closing quote, which JSON may have escaped, up to where no file name goes on. */
const REST = /^(?:(?:\\?["']){0,2}(\/[^"'`\\\r\n;|&<>]{0,1000}))?/;
const WORD_END = /[\s(),:\]}]|[.!?]+(?=\s|$)|$/g;
const COMPUTED = /[$*?[{\uffff]/;

/** What stands before a path that need not exist: a redirection, or a permission rule such as `Read(`. */
const NEEDS_NOTHING = /(?:>\s*\\?["']?|"\w+\([^"]*)$/;
const TESTS_FOR_IT = /(?:\[|\btest) +(?:! +)?-[defrsx] +\\?["']?$/;
const STARTS_COMMAND = /"command"\s*:\s*"(?:\\"|')?$/;
const COMMENT = /^\s*(?:#(?!!)|\/\/)/;
const CONTEXT_LENGTH = 200;

/** Stands for a variable's value. It is no character, so no user's text has it, and JSON leaves it alone. */
export function markVariable(name: string): string {
  return `\uffff${name}\uffff`;
}

export function findMentions(text: string): Mention[] {
  const mentions: Mention[] = [];
  const tested = new Set<string>();
  const keyOf = ({ variable, readings }: Mention): string => `${variable}${readings[0]}`;
  for (const line of text.split('\n').filter((one) => !COMMENT.test(one)))
    for (const { 0: written, 1: marked, 2: bare, 3: braced, index } of line.matchAll(VARIABLE)) {
      const before = line.slice(Math.max(0, index - CONTEXT_LENGTH), index);
      const rest = REST.exec(line.slice(index + written.length))?.[1] ?? '';
      const firstWord = rest.slice(0, rest.search(/\s|$/));
      const computedAt = firstWord.search(COMPUTED);
      const mention = {
        variable: marked ?? bare ?? braced ?? '',
        // Of a pattern, only the folder before it is known.
        readings:
          computedAt >= 0
            ? [rest.slice(0, rest.lastIndexOf('/', computedAt))]
            : [...rest.matchAll(WORD_END)].map((end) => rest.slice(0, end.index)),
        isDeferred: marked === undefined,
        isProgram: rest !== '' && computedAt < 0 && STARTS_COMMAND.test(before),
      };
      if (TESTS_FOR_IT.test(before)) tested.add(keyOf(mention));
      else if (!NEEDS_NOTHING.test(before)) mentions.push(mention);
    }
  return mentions.filter((mention) => !tested.has(keyOf(mention)));
}
