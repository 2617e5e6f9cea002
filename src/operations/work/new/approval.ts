import { dirname, join } from 'node:path';
import { TenureError } from '../../../base/errors.js';
import { lstatIfPresent, makeFolderDurably, replaceFile, textIfPresent } from '../../../base/files.js';
import { sha256 } from '../../../base/hash.js';
import { orAborted } from '../../../base/time.js';
import { stateHome } from '../../../catalog/site.js';
import type { Context } from '../../table/operation.js';
import { isInsideAgent } from '../../turns/answer.js';
import type { WorktreePlan } from '../worktree-plan.js';
import { parseProjectFile, type ProjectFile } from './project-file.js';

export type Approver = (file: { path: string; text: string }) => Promise<boolean>;

const LATEST = 'latest.kdl';

/** Not in the catalog, which may lie in the repository, and so come with a clone. */
function approvalsOf(repository: string, { environment }: Context): string {
  return join(stateHome(environment), 'tenure/approved', sha256(repository));
}

/** The project's file as a person last approved it, whatever any checkout says now. */
export function readApproved({ repository, source }: WorktreePlan, context: Context): ProjectFile {
  const path = join(approvalsOf(repository, context), LATEST);
  const text = textIfPresent(path);
  if (text !== undefined) return parseProjectFile(path, Buffer.from(text));
  throw new TenureError(
    'denied',
    `No templates are approved for this project. Ask a person to run tenure trust in ${source}.`,
  );
}

/** Throws unless a person has said yes to these bytes of this repository's file, now or earlier. The yes is kept. */
export async function requireApproval(
  file: ProjectFile,
  repository: string,
  { trust, approve }: { trust?: boolean | undefined; approve?: Approver | undefined },
  context: Context,
): Promise<void> {
  const folder = approvalsOf(repository, context);
  const note = join(folder, file.sha256);
  const keepText = (): void => replaceFile(join(folder, LATEST), file.text, { durable: true });
  // Without a new yes, an older checkout must not bring back the templates that a later approval has replaced.
  if (lstatIfPresent(note)) return trust && !isInsideAgent(context) ? keepText() : undefined;
  const unapproved = `${file.path} can run commands, and nobody has approved it as it is now`;
  if (isInsideAgent(context))
    throw new TenureError(
      'denied',
      `${unapproved}. An agent cannot do that; ask a person to run tenure trust there.`,
    );
  if (!trust && !approve)
    throw new TenureError('denied', `${unapproved}. Read it, and run this again with --trust.`);
  const { path, text } = file;
  if (!trust && approve && (await orAborted(approve({ path, text }), context.signal)) !== true)
    throw new TenureError('denied', `${path} was not approved. Nothing was made.`);
  makeFolderDurably(dirname(note));
  replaceFile(note, `${repository}\n`, { durable: true });
  keepText();
}
