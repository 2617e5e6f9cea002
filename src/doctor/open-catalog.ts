import fs from 'node:fs';
import { dirname } from 'node:path';
import { shellCommand } from '../base/text.js';
import type { Site } from '../catalog/paths.js';
import { type Finding, warning } from './findings.js';

const OTHERS = [
  { who: 'every user', search: 0o001, write: 0o002 },
  { who: 'the members of its group', search: 0o010, write: 0o020 },
];

/**
 * Only the top folder is judged: closing it hides all below, and git leaves it alone, while it writes each file by the
 * umask. It is a warning, since a fresh clone is open and runs as well as any.
 */
export function openCatalogFindings({ catalog }: Site): Finding[] {
  const { mode } = fs.statSync(catalog);
  const others = OTHERS.find(({ search }) => mode & search);
  if (!others || !isReachable(dirname(catalog))) return [];
  const access = mode & others.write ? 'change' : 'read';
  const message = `${catalog} is open to ${others.who}, who may ${access} specs, mail and context in it`;
  return [warning('open-catalog', null, message, shellCommand('chmod', 'go=', catalog))];
}

function isReachable(folder: string): boolean {
  return (fs.statSync(folder).mode & 0o011) !== 0 && (folder === '/' || isReachable(dirname(folder)));
}
