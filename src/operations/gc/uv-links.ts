import fs from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { listFolder, listIfFolder, textIfPresent } from '../../base/files.js';
import { isInside } from '../../supervisor/render/paths.js';
import { realPathOf } from './holders/borrowed.js';

const SYMLINK_SETTING = /^[^#\n]*\blink-mode["']?\s*=\s*["']symlink["']/m;

/** Why installed packages may be mere symlinks into uv's cache. */
export function linksIntoUvCache(cache: string): string | undefined {
  const { UV_LINK_MODE, UV_CONFIG_FILE, XDG_CONFIG_HOME, XDG_CONFIG_DIRS } = process.env;
  if (UV_LINK_MODE === 'symlink') return 'environments link into it, as UV_LINK_MODE is symlink';
  const folders = [
    XDG_CONFIG_HOME || join(homedir(), '.config'),
    ...(XDG_CONFIG_DIRS || '/etc/xdg').split(':'),
    '/etc',
  ];
  const settings = [UV_CONFIG_FILE, ...folders.map((folder) => join(folder, 'uv/uv.toml'))].find(
    (path) => path && SYMLINK_SETTING.test(textIfPresent(path) ?? ''),
  );
  if (settings) return `environments link into it, as ${settings} sets link-mode to symlink`;
  // A project's settings or a flag may have chosen the mode, so the environments themselves are looked at.
  const linked = knownPackageFolders(cache).find((packages) =>
    listIfFolder(packages).some(
      (name) => name.endsWith('.dist-info') && isInside(cache, realPathOf(join(packages, name, 'METADATA'))),
    ),
  );
  return linked && `the packages in ${linked} are symlinks into it`;
}

/** uv notes each environment that it has worked on, in MessagePack. A text there follows a byte with its length. */
function knownPackageFolders(cache: string): string[] {
  const notes = listFolder(cache)
    .filter((name) => name.startsWith('interpreter-'))
    .flatMap((name) =>
      fs
        .readdirSync(join(cache, name), { recursive: true, encoding: 'utf8' })
        .filter((note) => note.endsWith('.msgpack'))
        .map((note) => fs.readFileSync(join(cache, name, note))),
    );
  const texts = notes.flatMap((note) =>
    [...note.toString('latin1').matchAll(/\xd9(?=(.)\/)|\xda(?=(..)\/)/gs)].map(({ index, 1: short }) => {
      const width = short === undefined ? 2 : 1;
      const start = index + 1 + width;
      return note.toString('utf8', start, start + note.readUIntBE(index + 1, width));
    }),
  );
  return [...new Set(texts)].filter((text) => text.endsWith('/site-packages') && !isInside(cache, text));
}
