import fs from 'node:fs';
import { dirname } from 'node:path';
import { ADAPTERS } from '../../adapters/adapters.js';
import { builtFile } from '../../base/build-info.js';
import { tolerate } from '../../base/errors.js';
import { makeFolder, replaceFile, textIfPresent } from '../../base/files.js';
import { shellCommand, shellQuote } from '../../base/text.js';
import { ensureHostFolder, hostPath, type Site } from '../../catalog/paths.js';
import type { Environment } from '../../spec/expand.js';

/*
 * The scripts that every task gets: `tenure` and `st2` for its PATH, and the hooks of `$ST_HOOKS`. Rendered files and
 * running tasks hold their paths, so they lie in the catalog, and each `up` points them at its own Node and package.
 */

export const SHIPPED_HOOKS = new Map(Object.values(ADAPTERS).flatMap(({ hooks }) => Object.entries(hooks)));

// What a shell uses when PATH is unset.
const USUAL_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

export function shippedHooksFolder(site: Site): string {
  return hostPath(site, 'hooks');
}

/** Of this catalog or another. */
export function isShippedFolder(path: string): boolean {
  return /\/\.tenure\/hosts\/[^/]+\/(bin|hooks)$/.test(path);
}

/** Last, so that any other `tenure` or `st2` wins. A folder with a colon in its path cannot be on a PATH. */
export function withShippedPrograms(site: Site, searchPath = USUAL_PATH): string {
  const folder = hostPath(site, 'bin');
  const others = searchPath.split(':').filter((entry) => !isShippedFolder(entry));
  return [...others, ...(folder.includes(':') ? [] : [folder])].join(':');
}

/** A login shell may set `PATH` anew, as Debian's /etc/profile does. bash then reads the file in `$BASH_ENV`. */
export function keepingProgramsAfterLogin(site: Site, environment: Environment): Environment {
  const own = environment.get('BASH_ENV');
  if (own && !isShippedFolder(dirname(own))) return environment;
  // bash expands the value.
  return new Map(environment).set('BASH_ENV', afterLoginPath(site).replace(/["$\\`]/g, '\\$&'));
}

function afterLoginPath(site: Site): string {
  return hostPath(site, 'bin', 'after-login.bash');
}

function afterLoginScript(site: Site): [path: string, text: string] {
  const folder = hostPath(site, 'bin');
  const entry = shellQuote(folder);
  const line = `if shopt -q login_shell && [[ :\${PATH-}: != *:${entry}:* ]]; then export PATH=\${PATH:+$PATH:}${entry}; fi\n`;
  return [afterLoginPath(site), folder.includes(':') ? '' : line];
}

function hookScripts(site: Site): [path: string, text: string][] {
  return [...SHIPPED_HOOKS.keys()].map((name) => [
    hostPath(site, 'hooks', name),
    `#!/bin/sh\nst2=${shellQuote(hostPath(site, 'bin', 'st2'))}\n[ -x "$st2" ] || exit 0\nexec "$st2" hooks run ${name}\n`,
  ]);
}

function programScripts(site: Site): [path: string, text: string][] {
  return ['tenure', 'st2'].map((name) => [
    hostPath(site, 'bin', name),
    `#!/bin/sh\nexec ${shellCommand(process.execPath, builtFile(`${name}.cjs`))} "$@"\n`,
  ]);
}

function isInPlace(path: string, text: string): boolean {
  const stat = tolerate(['ENOTDIR'], () => fs.statSync(path, { throwIfNoEntry: false }));
  return !!stat?.isFile() && (stat.mode & 0o100) !== 0 && textIfPresent(path) === text;
}

/** Writes those that are missing or differ. */
export function installShippedFiles(site: Site): void {
  for (const [path, text] of [...programScripts(site), afterLoginScript(site), ...hookScripts(site)]) {
    if (isInPlace(path, text)) continue;
    ensureHostFolder(site);
    makeFolder(dirname(path));
    replaceFile(path, text, { mode: 0o700 });
  }
}

/** The hooks that are missing, changed or not executable. */
export function damagedHooks(site: Site): string[] {
  return hookScripts(site).flatMap(([path, text]) => (isInPlace(path, text) ? [] : path));
}
