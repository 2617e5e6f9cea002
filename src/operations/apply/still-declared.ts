import fs from 'node:fs';
import { join } from 'node:path';
import { tolerate } from '../../base/errors.js';
import { addTo } from '../../base/groups.js';
import { type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { parseBytes } from '../../catalog/parse-cache.js';
import { readSpecFile } from '../../catalog/spec-file.js';
import { OTHER_FORMATS } from '../../catalog/walk.js';
import { FILE_START, warningAt } from '../../spec/diagnostics.js';
import { type AgentId, namesInPath } from '../../spec/place.js';

/** A file's word on one agent. Without a host, it declares one for whichever host applies it. */
interface Mention {
  path: string;
  host: string | undefined;
}

/**
 * A warning for each of `ids` that some file below the folder declares. Discovery passes over whole folders, such as
 * a checkout, so an agent can drop out of sight without anyone having dropped it.
 */
export async function stillDeclared(root: string, ids: AgentId[]): Promise<SpecIssue[]> {
  const byIdentity = new Map<string | undefined, Mention[]>();
  for (const relativePath of specFilesBelow(root, '', new Set([root]))) {
    const path = join(root, relativePath);
    const inPath = namesInPath({ relativePath, askingHost: '' });
    const { agents, issues } = await parseBytes(readSpecFile(path, 'cut').bytes);
    // Of a file that does not parse, only its place tells whom it is meant for.
    if (agents.length === 0 && issues?.length) addTo(byIdentity, inPath.identity, { path, host: undefined });
    for (const { identity, host } of agents)
      addTo(byIdentity, identity?.text ?? inPath.identity, { path, host: host?.text ?? inPath.host });
  }
  return ids.flatMap(({ busId, host, identity }) => {
    const found = byIdentity.get(identity)?.find((mention) => (mention.host ?? host) === host);
    if (!found) return [];
    const message = `This file still declares ${busId}, but apply does not read it so: it lies where no spec is looked for, such as beside an agent.kdl or in a git checkout, or it names no host and another one is asking. Mend that or, to prune the agent, take the file out of ${root}.`;
    return toSpecIssue(found.path, busId, warningAt(FILE_START, message, 'parse-error'));
  });
}

function specFilesBelow(root: string, folder: string, seen: Set<string>): string[] {
  return fs.readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const relativePath = join(folder, entry.name);
    const path = join(root, relativePath);
    const kind = entry.isSymbolicLink()
      ? tolerate(['ENOENT', 'ENOTDIR', 'ELOOP'], () => fs.statSync(path))
      : entry;
    if (kind?.isFile())
      return /\.kdl$/i.test(entry.name) || OTHER_FORMATS.has(entry.name) ? relativePath : [];
    // Tools such as direnv keep links to copies of the project in hidden folders.
    const isToolsLink = entry.isSymbolicLink() && /(^|\/)\./.test(relativePath);
    if (!kind?.isDirectory() || entry.name === '.git' || isToolsLink) return [];
    const real = entry.isSymbolicLink() ? fs.realpathSync.native(path) : undefined;
    if (real !== undefined && seen.has(real)) return [];
    return specFilesBelow(root, relativePath, real === undefined ? seen : new Set([...seen, real]));
  });
}
