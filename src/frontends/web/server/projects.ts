import { ADAPTER_NAMES } from '../../../adapters/names.js';
import { messageOf } from '../../../base/errors.js';
import { realPathIfPresent } from '../../../base/files.js';
import { sha256 } from '../../../base/hash.js';
import { listWorktreeOwners, readWorktree } from '../../../catalog/worktrees.js';
import type { Context } from '../../../operations/table/operation.js';
import { namesProgram } from '../../../operations/work/new/program.js';
import { readProjectFile } from '../../../operations/work/new/project-file.js';
import { findProgram } from '../../../platform/programs.js';
import { findSource } from '../../../supervisor/worktree/repository.js';
import type { Project, Projects } from '../messages.js';
import { Refusal, SCHEMA } from './refusal.js';

/* `new` works in the checkout that it is run in. A caller cannot name a folder, and so chooses among known ones. */

/** Those seen since the server started, so that a project is still there after its last agent has been removed. */
const seen = new Set<string>();

const idOf = (path: string): string => sha256(path).slice(0, 12);

/** The one that the server runs in comes first. */
function findCheckouts({ site }: Context): { paths: string[]; errors: string[] } {
  const errors: string[] = [];
  const looks = [
    () => findSource(process.cwd()),
    ...listWorktreeOwners(site).map((busId) => () => readWorktree(site, busId)?.source),
  ];
  for (const look of looks)
    try {
      const path = look();
      if (path !== undefined) seen.add(path);
    } catch (error) {
      errors.push(messageOf(error));
    }
  return { paths: [...seen].filter((path) => realPathIfPresent(path)), errors };
}

function describe(path: string): Project {
  const plain = { id: idOf(path), path, templates: [], namesProgram: false, problem: null };
  try {
    const file = readProjectFile(path);
    return file
      ? { ...plain, templates: [...file.templates.keys()], namesProgram: namesProgram(file.defaults) }
      : plain;
  } catch (error) {
    return { ...plain, problem: messageOf(error) };
  }
}

export function listProjects(context: Context): Projects {
  const { paths, errors } = findCheckouts(context);
  const programs = ADAPTER_NAMES.filter((name) => findProgram(name, context.environment.PATH, '/'));
  return { schema: SCHEMA, status: 'ok', projects: paths.map(describe), programs, errors };
}

export function folderForNew(context: Context, id: unknown): string {
  if (id === undefined) return process.cwd();
  const path = findCheckouts(context).paths.find((one) => idOf(one) === id);
  if (path !== undefined) return path;
  throw new Refusal(404, 'not-found', 'There is no such project. GET /api/projects lists them.');
}
