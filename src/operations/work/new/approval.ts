import { dirname, join } from 'node:path';
import { TenureError } from '../../../base/errors.js';
import { lstatIfPresent, makeFolderDurably, replaceFile } from '../../../base/files.js';
import { sha256 } from '../../../base/hash.js';
import { orAborted } from '../../../base/time.js';
import { stateHome } from '../../../catalog/site.js';
import type { Context } from '../../table/operation.js';
import { isInsideAgent } from '../../turns/answer.js';
import type { ProjectFile } from './project-file.js';

export type Approver = (file: { path: string; text: string }) => Promise<boolean>;

/** Throws unless a person has said yes to these bytes of this repository's file, now or earlier. The yes is kept. */
export async function requireApproval(
  file: ProjectFile,
  repository: string,
  { trust, approve }: { trust?: boolean | undefined; approve?: Approver | undefined },
  context: Context,
): Promise<void> {
  // Not in the catalog, which may lie in the repository, and so come with a clone.
  const note = join(stateHome(context.environment), 'tenure/approved', sha256(repository), file.sha256);
  if (lstatIfPresent(note)) return;
  const unapproved = `${file.path} can run commands, and nobody has approved it as it is now`;
  if (isInsideAgent(context))
    throw new TenureError(
      'denied',
      `${unapproved}. An agent cannot do that; ask a person to run tenure new there.`,
    );
  if (!trust && !approve)
    throw new TenureError('denied', `${unapproved}. Read it, and run this again with --trust.`);
  const { path, text } = file;
  if (!trust && approve && (await orAborted(approve({ path, text }), context.signal)) !== true)
    throw new TenureError('denied', `${path} was not approved. Nothing was made.`);
  makeFolderDurably(dirname(note));
  replaceFile(note, `${repository}\n`, { durable: true });
}
