import type { KdlNode } from '../kdl/tree.js';
import type { ParsedAgent } from '../parsed.js';
import { asFilledText, checkShape, FieldError } from './fields.js';

/** Beside the spec, which is the one place that every machine has. */
const DEFAULT_CLONE = 'workspace';

export function readWorkspace(node: KdlNode, agent: ParsedAgent): void {
  const isCloned = node.properties.some(({ name }) => name === 'git');
  const properties = checkShape(node, {
    example: node.properties.length > 0 ? 'workspace "path" git="URL" branch="name"' : 'workspace "..."',
    values: [isCloned ? 0 : 1, 1],
    properties: ['git', 'branch'],
  });
  const [path, git, branch] = [node.values[0], properties.get('git'), properties.get('branch')];
  if (branch && !git) throw new FieldError(branch.at, 'A branch needs a repository; add git="URL".');
  agent.workspace = {
    text: path ? asFilledText(path, node.name) : DEFAULT_CLONE,
    at: (path ?? node).at,
    ...(git && {
      git: { url: asFilledText(git, 'git'), branch: branch ? asFilledText(branch, 'branch') : null },
    }),
  };
}
