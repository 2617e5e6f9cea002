import fs from 'node:fs';
import { homedir } from 'node:os';
import { ifPresent } from '../../base/errors.js';
import { isInside } from '../../supervisor/render/paths.js';

/** A home folder, or one above it, is nobody's project. */
export function isTooWide(folder: string): boolean {
  const home = ifPresent(() => fs.realpathSync.native(homedir())) ?? homedir();
  return folder === home || isInside(folder, home) || /^\/(root|home(\/[^/]+)?)?$/.test(folder);
}
