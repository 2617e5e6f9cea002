import fs from 'node:fs';
import { dirname } from 'node:path';
import { shellCommand } from '../../base/text.js';
import type { Site } from '../../catalog/paths.js';
import { type Finding, warning } from './findings.js';

/**
 * Only the top folder is judged: closing it hides all below, and git leaves it alone, while it writes each file by the
 * umask. It is a warning, since a fresh clone is open and runs as well as any.
 */
export function openCatalogFindings({ catalog }: Site): Finding[] {
  const modes = modesUpFrom(catalog);
  if (modes.some((mode) => (mode & 0o011) === 0)) return [];
  const who = modes.every((mode) => mode & 0o001) ? 'every user' : 'the members of a group';
  const message = `${catalog} is open to ${who}, who can read any spec, mail or context in it that is not private itself`;
  return [warning('open-catalog', null, message, shellCommand('chmod', 'go=', catalog))];
}

function modesUpFrom(folder: string): number[] {
  return [fs.statSync(folder).mode, ...(folder === '/' ? [] : modesUpFrom(dirname(folder)))];
}
