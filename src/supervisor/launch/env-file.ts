import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { errnoOf, messageOf } from '../../base/errors.js';
import { withDescriptor } from '../../base/files.js';
import type { Environment } from '../../spec/expand.js';
import { MAX_VARIABLE_LENGTH } from '../../spec/limits.js';
import { type Assignment, KEEP_AS_WRITTEN, parseEnv, type Reference } from './env-syntax.js';

export interface EnvFile {
  path: string;
  assignments: Assignment[];
}

/** It starts with the path. It gives a line's number and never its text, which may be a secret. */
interface Unusable {
  problem: string;
  lacksVariable?: boolean;
}

export function readEnvFile(path: string): EnvFile | Unusable {
  const read = readText(path);
  if ('problem' in read) return { problem: `${path} ${read.problem}` };
  const parsed = parseEnv(read.text);
  return 'problem' in parsed ? { problem: `${path}:${parsed.line} ${parsed.problem}` } : { path, ...parsed };
}

/** What the file sets. A value may name those above it, and those of `outer`. */
export function variablesOf({ path, assignments }: EnvFile, outer: Environment): Environment | Unusable {
  const variables = new Map<string, string>();
  let room = MAX_VARIABLE_LENGTH;
  for (const { name, line, parts } of assignments) {
    const namesFolder = (part: string | Reference): boolean =>
      typeof part !== 'string' && ['PWD', 'OLDPWD'].includes(part.name) && !variables.has(part.name);
    if (parts.some(namesFolder))
      return {
        problem: `${path}:${line} has $PWD or $OLDPWD, which would be the supervisor's; write the folder, or $TENURE_SEAT for the spec's`,
      };
    const texts = parts.map((part) => {
      if (typeof part === 'string') return part;
      const value = variables.get(part.name) ?? outer.get(part.name);
      return part.keepsEmpty ? (value ?? part.fallback) : value || (part.fallback ?? value);
    });
    if (texts.includes(undefined))
      return {
        problem: `${path}:${line} has a $ before a name that is not set; set that above it or, ${KEEP_AS_WRITTEN}`,
        lacksVariable: true,
      };
    for (const text of texts) room -= text?.length ?? 0;
    if (room < 0) return { problem: `${path}:${line} takes the file over ${MAX_VARIABLE_LENGTH / 1024} KiB` };
    variables.set(name, texts.join(''));
  }
  return variables;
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
