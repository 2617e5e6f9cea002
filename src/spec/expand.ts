import { resolve } from 'node:path';
import { PLUGIN_VARIABLE_PREFIX } from './names.js';

export type Environment = ReadonlyMap<string, string>;

export function toEnvironment(variables: Readonly<Record<string, string | undefined>>): Environment {
  return new Map(
    Object.entries(variables).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
  );
}

const REFERENCE = /\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})/g;

/** Replaces `$NAME`, `${NAME}` and `$$` in one pass. An unset name stays as written. */
export function expand(text: string, environment: Environment): string {
  return text.replace(REFERENCE, (written, bare?: string, braced?: string) => {
    const name = bare ?? braced;
    return name === undefined ? '$' : (environment.get(name) ?? written);
  });
}

/** How long `expand` would make `text`, without making it. */
export function expandedLength(text: string, lengthOf: (name: string) => number | undefined): number {
  let { length } = text;
  if (text.includes('$'))
    for (const [written, bare, braced] of text.matchAll(REFERENCE))
      length += (lengthOf(bare ?? braced ?? '') ?? written.length) - written.length;
  return length;
}

/** The hook and plugin variables that `text` needs and lacks. An empty one leads nowhere, so it counts. */
export function unsetRequired(text: string, environment: Environment): string[] {
  const unset = new Set<string>();
  for (const [, bare, braced] of text.matchAll(REFERENCE)) {
    const name = bare ?? braced ?? '';
    const required = name === 'ST_HOOKS' || name.startsWith(PLUGIN_VARIABLE_PREFIX);
    if (required && !environment.get(name)) unset.add(name);
  }
  return [...unset];
}

/** An absolute path: variables first, then a leading `~`, then relative to `specFolder`. */
export function expandPath(text: string, environment: Environment, specFolder: string): string {
  const path = expand(text, environment);
  const home = environment.get('HOME');
  const fromHome = home && (path === '~' || path.startsWith('~/'));
  return resolve(specFolder, fromHome ? home + path.slice(1) : path);
}

/** The variables that `text` names. */
export function namesIn(text: string): string[] {
  return [...text.matchAll(REFERENCE)].flatMap(([, bare, braced]) => bare ?? braced ?? []);
}

/** Whether `text` names a variable that is unset. */
export function namesUnsetVariable(text: string, environment: Environment): boolean {
  return namesIn(text).some((name) => !environment.has(name));
}

/** What `expand` turns into `text`. */
export function literal(text: string): string {
  return text.replaceAll('$', () => '$$');
}
