import fs from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { sha256 } from '../../base/hash.js';
import { makeFolder, realPathIfPresent, writeFile } from '../../base/files.js';
import type { Conversation } from '../conversation.js';
import { filesOfConversation, projectOf, projectsIn, ROOT_FILE, rootOf } from './conversations.js';

/** Gemini CLI resumes only the conversations of the folder that it starts in, so one must move with its workspace. */
export function bringConversation(
  { id, home, cwd: oldCwd }: Conversation,
  transcript: string,
  cwd: string,
): void {
  const from = projectOf(transcript);
  const root = rootOf(from);
  const [before, now] = [realPathIfPresent(oldCwd) ?? oldCwd, fs.realpathSync.native(cwd)];
  // A command may go to a folder inside the workspace first.
  const inner = root === undefined ? '' : relative(before, root);
  const folder =
    before === now && root !== undefined ? root : join(now, /^\.\.(\/|$)/.test(inner) ? '' : inner);
  if (folder === root) return;
  const to = projectsIn(home).find((project) => rootOf(project) === folder) ?? newProject(home, folder);
  // The transcript goes last, so that a move that was cut short is finished by the next.
  for (const path of [...(filesOfConversation(transcript, id) ?? []), transcript]) {
    const moved = join(to, relative(from, path));
    makeFolder(dirname(moved));
    fs.renameSync(path, moved);
  }
}

/** It adopts any folder whose root file names the one that it starts in. */
function newProject(home: string, folder: string): string {
  const name = basename(folder)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-');
  const project = join(home, 'tmp', `${name}-${sha256(folder).slice(0, 8)}`);
  makeFolder(project);
  writeFile(join(project, ROOT_FILE), folder);
  return project;
}
