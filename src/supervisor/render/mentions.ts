/* Finds the paths that start with a variable in text of any kind: a script, JSON, TOML or prose. */

export interface Mention {
  variable: string;
  /**
   * What may follow the variable's value, shortest first, since only the disk shows where a name with a space ends.
   * Empty text for a path that is not run: it may be an example, or a file that is yet to be made.
   */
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
/** The name goes on, in quotes of its own, after an escaped space, or with a command's output. */
const GOES_ON = /^(?:\\*["']+[\w$/.\uffff-]|\\+ |`\w)/;

/** What stands before a path that need not exist: a redirection, a comment, or a permission rule such as `Read(`. */
const NEEDS_NOTHING = /(?:>\s*\\?["']?|\s# [^"]*|"\w+\([^"]*)$/;
const LOOKS_AFTER_IT = /(?:(?:\[|\btest) +(?:! +)?-[a-zL]|\bcommand -v|\bmkdir(?: +-p)?) +\\?["']?$/;
const STARTS_COMMAND = /"command"\s*:\s*"(?:\\"|')?$/;
const COMMENT = /^\s*(?:#(?!!)|\/\/)/;
const CONTEXT_LENGTH = 200;

const QUOTES = /(?:\\?["'])*$/;
/** These three match what stands before a path that is run, without its opening quotes. */
const SHELL_RUNS =
  /(?:^|\\n|[;&|!]|\$\(|(?<![\w./-])(?:then|else|do|exec|source)\s|(?:^|[";&|])\s*\.\s)\s*(?:\w+=\S*\s+)*$/;
const SETTING_RUNS =
  /(?:command|cmd|hooks?|(?<!tran)script|notify|helper)["']?\s*[:=]\s*(?:\[\s*)?(?:["'](?:\w+=\S*\s+)+)?$/i;
const INTERPRETER_RUNS =
  /(?<![\w.-])(node|bun|tsx|(?:ba|da|z)?sh|python[\d.]*|ruby|perl)(?:\s+|"\s*,\s*(?:"args"\s*:\s*\[\s*)?)$/;
const SCRIPT = /\.(?:(?:ba|z)?sh|[cm]?[jt]s|py|rb|pl)$/;
/** A script's name after these is only spoken of, or is about to be written or removed. */
const ONLY_NAMES =
  /(?:\b(?:echo|printf|touch|rm|cp|mv|ln|tee)\s[^;&|,]*|(?:\s-o|--out[\w-]*)[= ]|"description"\s*:[^,]*)$/;

/** Stands for a variable's value. It is no character, so no user's text has it, and JSON leaves it alone. */
export function markVariable(name: string): string {
  return `\uffff${name}\uffff`;
}

/** Nothing in prose is run. */
export function findMentions(text: string, isProse = false): Mention[] {
  const found: { mention: Mention; path: string }[] = [];
  const optional: string[] = [];
  const lines = text.replace(/\\\r?\n/g, ' ').split('\n');
  for (const line of lines.filter((one) => !COMMENT.test(one)))
    for (const { 0: written, 1: marked, 2: bare, 3: braced, index } of line.matchAll(VARIABLE)) {
      const variable = marked ?? bare ?? braced ?? '';
      const before = line.slice(Math.max(0, index - CONTEXT_LENGTH), index);
      const { readings, isWhole } = readPath(line.slice(index + written.length));
      const path = `${variable}${readings[0]}/`;
      if (LOOKS_AFTER_IT.test(before)) optional.push(path);
      if (NEEDS_NOTHING.test(before)) continue;
      const lead = before.replace(QUOTES, '');
      // In JSON that is spread over lines, an element of any array starts its line.
      const isElement = lead.trim() === '' && /^\s*"[^"]*"\s*,?\s*$/.test(line) && /^\s*[{[]/.test(text);
      const interpreter = INTERPRETER_RUNS.exec(lead)?.[1];
      const isRun =
        !isProse &&
        (interpreter !== undefined ||
          (SHELL_RUNS.test(lead) && !isElement) ||
          SETTING_RUNS.test(lead) ||
          (SCRIPT.test(readings[0] ?? '') && !ONLY_NAMES.test(lead)));
      // These find a script without its ending.
      const endings = /^(node|bun|tsx)$/.test(interpreter ?? '') ? ['', '.js', '.ts'] : [''];
      const mention = {
        variable,
        readings: isRun ? readings.flatMap((reading) => endings.map((end) => reading + end)) : [''],
        isDeferred: marked === undefined,
        isProgram: isRun && isWhole && STARTS_COMMAND.test(before),
      };
      found.push({ mention, path });
    }
  return found.flatMap(({ mention, path }) => (optional.some((one) => path.startsWith(one)) ? [] : mention));
}

/** `text` is what follows a variable. Of a pattern, or a name in several parts, only the folder before it is known. */
function readPath(text: string): { readings: string[]; isWhole: boolean } {
  const [taken = '', rest = ''] = REST.exec(text) ?? [];
  const firstWord = rest.slice(0, rest.search(/\s|$/));
  const goesOn = firstWord === rest && GOES_ON.test(text.slice(taken.length));
  const computedAt = (goesOn ? `${firstWord}$` : firstWord).search(COMPUTED);
  if (computedAt >= 0)
    return { readings: [rest.slice(0, Math.max(0, rest.lastIndexOf('/', computedAt)))], isWhole: false };
  return {
    readings: [...rest.matchAll(WORD_END)].map((end) => rest.slice(0, end.index)),
    isWhole: rest !== '',
  };
}
