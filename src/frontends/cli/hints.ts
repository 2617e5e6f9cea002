import { commandFor, forShell, resolveSite } from '../../catalog/site.js';
import type { Arguments } from './command.js';

/** The catalog and host of a command line, as options for another operation. */
export function siteNamedIn(args: Pick<Arguments, 'shellVariables'>): { catalog?: string; host?: string } {
  const { catalog, host } = args as { catalog?: string; host?: string };
  return { catalog, host };
}

/** Another command for the same catalog and host, to paste into the same shell. */
export function hintFor(args: Pick<Arguments, 'shellVariables'>, ...words: string[]): string {
  return commandFor(forShell(resolveSite(siteNamedIn(args), process.env), args.shellVariables), ...words);
}
