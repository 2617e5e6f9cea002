import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { ifPresent } from '../../base/errors.js';
import { type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { FILE_START, warningAt } from '../../spec/diagnostics.js';
import { findRepository, findTracked } from '../../supervisor/render/git.js';
import { ancestors } from '../../supervisor/render/paths.js';
import { asRefusal, Refusal } from '../../supervisor/render/refusal.js';

/** A warning for each of `folders` that looks empty only because git has not filled it. */
export async function missingSubmodules(folders: string[]): Promise<SpecIssue[]> {
  const found: SpecIssue[] = [];
  for (const folder of folders) {
    if (ifPresent(() => fs.readdirSync(folder))?.length !== 0) continue;
    const answer = await isSubmodule(fs.realpathSync.native(folder)).catch(asRefusal);
    if (answer === false) continue;
    const message =
      answer instanceof Refusal
        ? `This folder is empty, and may be a submodule that is not checked out: ${answer.message}`
        : 'This submodule is not checked out, so what it holds is unknown; run git submodule update --init --recursive.';
    found.push(toSpecIssue(folder, null, warningAt(FILE_START, message, 'unreadable')));
  }
  return found;
}

/** An exported tree has only `.gitmodules` to tell, and a checkout that was added by `git add` only the index. */
async function isSubmodule(folder: string): Promise<boolean> {
  for (const above of ancestors(folder)) {
    const text = ifPresent(() => fs.readFileSync(join(above, '.gitmodules'), 'utf8')) ?? '';
    for (const [, path = ''] of text.matchAll(/^\s*path\s*=\s*"?(.*?)"?\s*$/gm))
      if (resolve(above, path) === folder) return true;
  }
  const checkout = findRepository(folder);
  return checkout !== undefined && (await findTracked(checkout, [folder], new Map())).length > 0;
}
