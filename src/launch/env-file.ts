import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { parse as parseDotenv } from 'dotenv';
import { errnoOf, messageOf } from '../base/errors.js';
import { withDescriptor } from '../base/files.js';
import { MAX_VARIABLE_LENGTH } from '../spec/limits.js';
import type { Pairs } from '../spec/types.js';

/** A `problem` starts with the path. It gives a line's number and never its text, which may be a secret. */
export type EnvFileRead = { variables: Pairs } | { problem: string };

export function readEnvFile(path: string): EnvFileRead {
  const read = readText(path);
  if ('problem' in read) return { problem: `${path} ${read.problem}` };
  const problem = findMisreadLine(read.text.split(/\r\n?|\n/));
  return problem ? { problem: `${path}:${problem}` } : { variables: Object.entries(parse(read.text)) };
}

/** dotenv's default parser is a regular expression, which takes minutes over a long run of blank lines. */
function parse(text: string): Record<string, string> {
  return parseDotenv(text, { fast: true });
}

function readText(path: string): { text: string } | { problem: string } {
  try {
    // Without O_NONBLOCK, opening a FIFO would stop the supervisor.
    return withDescriptor(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK, (fd) => {
      const stat = fs.fstatSync(fd);
      if (!stat.isFile()) return { problem: 'is not a regular file' };
      if (stat.size > MAX_VARIABLE_LENGTH) return { problem: `is over ${MAX_VARIABLE_LENGTH / 1024} KiB` };
      const bytes = fs.readFileSync(fd);
      if (!isUtf8(bytes) || bytes.includes(0)) return { problem: 'is not UTF-8 text; save it as UTF-8' };
      return { text: new TextDecoder().decode(bytes) };
    });
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    const isMissing = errnoOf(error) === 'ENOENT';
    return {
      problem: isMissing
        ? 'does not exist; create it or fix the spec'
        : `cannot be read: ${messageOf(error)}`,
    };
  }
}

const NAME = /^\s*(?:export\s+)?[\w.-]+(?=\s*[=:])/;
const OPENING_QUOTE = /^\s*[=:]\s*(["'`“”„‘’])/;

/** dotenv skips a line that it does not understand, and keeps a quote that is not closed, both without a word. */
function findMisreadLine(lines: string[]): string | undefined {
  const setsNothing = lines.map((line) => !/^\s*(#|$)/.test(line) && Object.keys(parse(line)).length === 0);
  // Such a line is fine inside a value of several lines, and there a mark on it comes through the parser.
  // Every other line is named by its index, so that a name that is set again hides no earlier value.
  const valuesByLine = parse(
    lines
      .map((line, index) => (setsNothing[index] ? `\0${index}\0${line}` : line.replace(NAME, `${index}`)))
      .join('\n'),
  );
  const inValues = new Set(
    Object.values(valuesByLine)
      .join()
      .match(/\0\d+\0/g),
  );
  for (const [index, line] of lines.entries()) {
    if (setsNothing[index] && !inValues.has(`\0${index}\0`))
      return `${index + 1} is not NAME=value; fix it, or start it with #`;
    const [, quote] = OPENING_QUOTE.exec(line.replace(NAME, '')) ?? [];
    if (quote !== undefined && valuesByLine[index]?.startsWith(quote))
      return `${index + 1} has a quote that is curly, or does not close at the end of the value; fix it`;
  }
  return undefined;
}
