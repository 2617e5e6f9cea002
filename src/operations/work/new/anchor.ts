import { join } from 'node:path';
import { literal } from '../../../spec/expand.js';
import type { KdlNode, KdlValue } from '../../../spec/kdl/tree.js';
import type { WorktreePlan } from '../worktree-plan.js';
import { isTask } from './overlay.js';

/**
 * In a spec, a relative path starts at the seat. The author of a project's file means the project: the checkout for
 * what tenure reads, since the agent must not change that, and the worktree for where a task runs.
 */
export function anchorPaths(node: KdlNode, plan: Pick<WorktreePlan, 'source' | 'path'>): KdlNode {
  const { name, values, properties, children } = node;
  const firstBelow = (folder: string, one: KdlNode): KdlNode => ({
    ...one,
    values: one.values.map((entry, index) => (index === 0 ? below(folder, entry) : entry)),
  });
  if (name === 'env-file') return firstBelow(plan.source, node);
  if (name === 'cwd') return firstBelow(plan.path, node);
  if (name === 'plugin')
    return { ...node, values, properties: properties.map((one) => below(plan.source, one)) };
  if (name === 'render')
    return {
      ...node,
      children: children.map((one) => (one.name === 'copy' ? firstBelow(plan.source, one) : one)),
    };
  return isTask(node) ? { ...node, children: children.map((child) => anchorPaths(child, plan)) } : node;
}

/** A path that starts with a variable is taken to be whole. */
function below<Entry extends KdlValue>(folder: string, entry: Entry): Entry {
  const { value } = entry;
  const isRelative = typeof value === 'string' && !/^(\/|~(\/|$)|\$[{A-Za-z_]|\s*$)/.test(value);
  return isRelative ? { ...entry, value: join(literal(folder), value) } : entry;
}
