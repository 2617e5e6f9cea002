import { TenureError } from '../../../base/errors.js';
import { toEnvironment } from '../../../spec/expand.js';
import { Git } from '../../../supervisor/worktree/git.js';
import { findSource, repositoryOf } from '../../../supervisor/worktree/repository.js';
import { defineOperation } from '../../table/operation.js';
import { isInsideAgent } from '../../turns/answer.js';
import { requireApproval } from './approval.js';
import { PROJECT_FILE_NAME, readProjectFile } from './project-file.js';

export interface Trusted {
  status: 'trusted';
  path: string;
  sha256: string;
  /** The names of those in the file. */
  templates: string[];
}

export default defineOperation({
  summary: "Approve this checkout's .tenure.kdl, whose templates agents then start helpers from",
  effect: 'writes',
  onCluster: 'no-site',
  input: {},

  async run(_, context): Promise<Trusted> {
    if (isInsideAgent(context)) throw new TenureError('denied', 'An agent cannot give trust; ask a person.');
    const source = findSource(process.cwd());
    const file = source === undefined ? undefined : readProjectFile(source);
    if (source === undefined || !file)
      throw new TenureError(
        'not-found',
        `${process.cwd()} is in no git checkout that has a ${PROJECT_FILE_NAME}.`,
      );
    const repository = await repositoryOf(
      new Git(toEnvironment(context.environment), context.signal),
      source,
    );
    await requireApproval(file, repository, { trust: true }, context);
    return { status: 'trusted', path: file.path, sha256: file.sha256, templates: [...file.templates.keys()] };
  },
});
