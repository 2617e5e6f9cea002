import type { KdlNode, KdlValue } from '../kdl/tree.js';
import type { ParsedAgent } from '../parsed.js';
import { excerpt } from '../quote.js';
import { asFilledText, asText, checkShape, FieldError } from './fields.js';

/** Beside the spec, which is the one place that every machine has. */
const DEFAULT_CLONE = 'workspace';

export function readWorkspace(node: KdlNode, agent: ParsedAgent): void {
  const has = (name: string): boolean => node.properties.some((property) => property.name === name);
  const isWorktree = !has('git') && node.properties.some(({ name }) => /^(work|from)/.test(name));
  const example = isWorktree
    ? 'workspace worktree-of="repository" branch="name" from="main"'
    : 'workspace "path" git="URL" branch="name"';
  const properties = checkShape(node, {
    example: node.properties.length > 0 ? example : 'workspace "..."',
    values: [has('git') || has('worktree-of') ? 0 : 1, 1],
    properties: ['git', 'worktree-of', 'branch', 'from'],
  });
  const [git, of, branch, from] = ['git', 'worktree-of', 'branch', 'from'].map((name) =>
    properties.get(name),
  );
  if (git && of)
    throw new FieldError(of.at, 'A workspace is a clone or a worktree; keep git or worktree-of.');
  if (from && !of) throw new FieldError(from.at, 'from is for a worktree; add worktree-of="repository".');
  if (branch && !git && !of)
    throw new FieldError(
      branch.at,
      'A branch needs a repository; add git="URL" or worktree-of="repository".',
    );

  const [path] = node.values;
  const place = { text: path ? asFilledText(path, node.name) : DEFAULT_CLONE, at: (path ?? node).at };
  if (git) {
    const url = asFilledText(git, 'git');
    agent.workspace = { ...place, git: { url, branch: branch ? asFilledText(branch, 'branch') : null } };
  } else if (of) {
    const repository = asFilledText(of, 'worktree-of');
    const worktree = { of: repository, branch: asRef(branch, 'branch'), from: asRef(from, 'from') };
    agent.workspace = { ...place, worktree };
    if (!path) agent.worktreesFolder = folderBeside(repository, of);
  } else agent.workspace = place;
}

/** git would take a leading hyphen for an option. */
function asRef(entry: KdlValue | undefined, what: string): string | null {
  if (!entry) return null;
  const text = asFilledText(entry, what);
  if (!text.startsWith('-')) return text;
  throw new FieldError(entry.at, `${what} ${excerpt(text)} may not start with "-"; choose another.`);
}

function folderBeside(repository: string, { at }: KdlValue): string {
  const project = repository.replace(/(\/\.bare|\/?\.git)?\/*$/, '');
  if (!/(^|\/)\.{0,2}$|^~$/.test(project)) return `${project}.worktrees`;
  throw new FieldError(at, 'Say where the worktree goes; write workspace "path" worktree-of="...".');
}

export function readPorts(node: KdlNode, agent: ParsedAgent): void {
  const example = 'port "PORT", with the name of the variable that is to hold it';
  checkShape(node, { example, values: [1, Infinity] });
  for (const entry of node.values) {
    const name = typeof entry.value === 'string' ? asText(entry, 'port') : '';
    if (!/^[A-Za-z_]\w*$/.test(name))
      throw new FieldError(entry.at, `tenure chooses the port; write ${example}.`);
    if (agent.ports?.some(({ text }) => text === name))
      throw new FieldError(entry.at, `The port ${excerpt(name)} is given twice; keep one.`);
    (agent.ports ??= []).push({ text: name, at: entry.at });
  }
}
