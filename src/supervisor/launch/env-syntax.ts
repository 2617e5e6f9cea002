/*
 * People write env files for dotenv, for a shell, or for both. A line is taken if the two agree on it, or if only
 * one of them can make sense of it. Any other line is refused, since a wrong secret is hard to track down.
 */

/** `$NAME`, `${NAME}`, `${NAME:-fallback}` or `${NAME-fallback}`. */
export interface Reference {
  name: string;
  fallback: string | undefined;
  /** Without the colon, only an unset name gives the fallback. */
  keepsEmpty?: true;
}

export interface Assignment {
  name: string;
  line: number;
  parts: (string | Reference)[];
}

/** A `problem` never repeats the line's text, which may be a secret. */
export type ParsedEnv = { assignments: Assignment[] } | { line: number; problem: string };

export const KEEP_AS_WRITTEN = "to keep it as written, put the value in single quotes: NAME='value'";

const OTHER_FORMS = `use \${NAME} or \${NAME:-text}, with a line for each step and require-env for a name that must be set, or, ${KEEP_AS_WRITTEN}`;

const NAME = /[ \t]*(?:export[ \t]+)?([\w.-]+)(?:[ \t]*=|:(?=\s))[^\S\n]*/y;
const QUOTED = /'[^']*'|"(?:\\[^]|[^\\"])*"/y;
const UNQUOTED = /(?:[^\n#]|(?<!\s)#)*/y;
const REST_OF_LINE = /(?:[^\S\n]+(?:#[^\n]*)?)?(?:\n|$)/y;
const EMPTY_LINE = /[^\S\n]*(?:#[^\n]*)?(?:\n|$)/y;
const SPECIAL = /\\[^]|`|\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?:(:?-)([^{}$`'"\\~]*))?\}|[\d{([$!?#@*'-])/g;

/** What a shell and dotenv read differently outside quotes. */
const UNQUOTED_TRAPS: [RegExp, string][] = [
  [/^[“”„‘’]/, 'has a quote that is curly; use straight ones'],
  [
    /#/,
    `has a # with no space before it, where dotenv cuts the value and a shell does not; ${KEEP_AS_WRITTEN}`,
  ],
  [/\\/, `has a backslash, which dotenv keeps and a shell drops; ${KEEP_AS_WRITTEN}`],
  [/(^|:)~(\/|:|$)/, `has a ~, which only a shell expands; write $HOME or, ${KEEP_AS_WRITTEN}`],
  [/^(?![{[])[^\s'"]*(['"]).*\1/, `has quotes inside its value, which only dotenv keeps; ${KEEP_AS_WRITTEN}`],
  [
    /^[^\s;]*;$|^\S*(\s+(export\s+)?[A-Za-z_]\w*=\S*)+$/,
    `goes on where a shell would end its value; set one name on each line or, ${KEEP_AS_WRITTEN}`,
  ],
];

const ESCAPES: Record<string, string> = { '\\n': '\n', '\\r': '\r', '\\$': '$' };

export function parseEnv(saved: string): ParsedEnv {
  const text = saved.replace(/\r\n?/g, '\n');
  const assignments: Assignment[] = [];
  let [at, nextLine] = [0, 1];
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const found = pattern.exec(text);
    at += found?.[0].length ?? 0;
    nextLine += (found?.[0].split('\n').length ?? 1) - 1;
    return found;
  };

  while (at < text.length) {
    if (take(EMPTY_LINE)) continue;
    const line = nextLine;
    const name = take(NAME)?.[1];
    if (name === undefined) return { line, problem: 'is not NAME=value; fix it, or start it with #' };
    const isQuoted = /['"]/.test(text.charAt(at));
    const written = take(isQuoted ? QUOTED : UNQUOTED)?.[0];
    if (written === undefined || !take(isQuoted ? REST_OF_LINE : EMPTY_LINE))
      return { line, problem: 'has a quote that does not close at the end of the value; fix it' };
    const parts = readValue(written);
    if ('problem' in parts) return { line, ...parts };
    assignments.push({ name, line, parts });
  }
  return { assignments };
}

function readValue(written: string): Assignment['parts'] | { problem: string } {
  if (written.startsWith("'")) return [written.slice(1, -1)];
  if (written.startsWith('"')) return findReferences(written.slice(1, -1));
  const value = written.trimEnd();
  const trap = UNQUOTED_TRAPS.find(([pattern]) => pattern.test(value));
  return trap ? { problem: trap[1] } : findReferences(value);
}

function findReferences(value: string): Assignment['parts'] | { problem: string } {
  const parts: Assignment['parts'] = [];
  let end = 0;
  for (const { 0: found, 1: bare, 2: braced, 3: operator, 4: fallback, index } of value.matchAll(SPECIAL)) {
    parts.push(value.slice(end, index));
    end = index + found.length;
    const name = bare ?? braced;
    if (name !== undefined) parts.push({ name, fallback, ...(operator === '-' && { keepsEmpty: true }) });
    else if (found === '${') return { problem: `has a \${ of a form that is not expanded; ${OTHER_FORMS}` };
    else if (/^\\[^"\\`\n]/.test(found)) parts.push(ESCAPES[found] ?? found);
    else if (found.startsWith('\\'))
      return { problem: `has a backslash that dotenv keeps and a shell drops; ${KEEP_AS_WRITTEN}` };
    else return { problem: `has a ${found[0]} that only a shell would act on; ${KEEP_AS_WRITTEN}` };
  }
  return [...parts, value.slice(end)];
}
