import fs from 'node:fs';
import { resolve } from 'node:path';
import { tolerate } from '../base/errors.js';

/** Most words are no path at all. */
const NO_PATH = ['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES', 'EPERM', 'ENAMETOOLONG', 'EINVAL'];
const SEPARATORS = /[\s"'`=:,;&|<>()]+/;

/**
 * The files and folders that these words of a command line name, as written and as they really are. A path may be
 * a part of a word, as in `--config=PATH`, a shell's script, or a title that a program gave itself.
 */
export function pathsNamedBy(words: string[], cwd: string | undefined, readsScripts: boolean): string[] {
  const partsOf = (word: string): string[] => [
    ...[...word.matchAll(/"([^"]+)"|'([^']+)'/g)].map(([, double, single]) => double ?? single ?? ''),
    ...word.split(SEPARATORS).filter((part) => part.includes('/')),
  ];
  const names = words.flatMap((word) => [
    word,
    word.replace(/^-[\w.-]+=|^-[A-Za-z](?=\/)/, ''),
    ...(readsScripts ? partsOf(word) : []),
  ]);
  return [...new Set(names)].flatMap((name) => {
    if (name === '' || (cwd === undefined && !name.startsWith('/'))) return [];
    const path = resolve(cwd ?? '/', name);
    const real = tolerate(NO_PATH, () => fs.realpathSync.native(path));
    // A file that the program has yet to write needs its folder all the same.
    return real === undefined ? (name.includes('/') ? path : []) : [path, real];
  });
}
