import { homedir } from 'node:os';
import { realPathIfPresent } from '../../base/files.js';
import { isInside } from '../../supervisor/render/paths.js';

/** A home folder, or one above it, is nobody's project. */
export function isTooWide(folder: string): boolean {
  const home = realPathIfPresent(homedir()) ?? homedir();
  return folder === home || isInside(folder, home) || /^\/(root|home(\/[^/]+)?)?$/.test(folder);
}
