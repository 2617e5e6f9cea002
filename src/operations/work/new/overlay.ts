import type { KdlNode } from '../../../spec/kdl/tree.js';

/** Their children are laid over each other in turn. */
const MERGED = ['env', 'restart', 'limits', 'meta'];
const ADDED = ['env-file', 'require-env', 'port'];

/** A template's nodes on top of the defaults. A node that one of them repeats stays so, for the spec's reader to report. */
export function overlay(defaults: KdlNode[], template: KdlNode[]): KdlNode[] {
  const kept = defaults.flatMap((node) => {
    if (ADDED.includes(node.name)) return [node];
    // A wrapper's adapter says nothing of another program.
    const key = node.name === 'adapter' && template.some(isProgram) ? 'program' : keyOf(node);
    return template.some((other) => keyOf(other) === key) ? [] : [node];
  });
  const laid = template.flatMap((node) => {
    const below = defaults.filter(({ name }) => name === node.name);
    if (node.name === 'port') return withoutValuesOf(below, node);
    if (node.name !== 'render' && !MERGED.includes(node.name)) return [node];
    const isKept = ({ name }: KdlNode): boolean =>
      node.name === 'render' || !node.children.some((child) => child.name === name);
    return [
      { ...node, children: [...below.flatMap(({ children }) => children).filter(isKept), ...node.children] },
    ];
  });
  return [...kept, ...laid];
}

export function isProgram({ name }: KdlNode): boolean {
  return name === 'argv' || name === 'command';
}

export function isTask({ name }: KdlNode): boolean {
  return name === 'pty' || name === 'exec';
}

function keyOf(node: KdlNode): string {
  if (isProgram(node)) return 'program';
  const isNamed = isTask(node) || node.name === 'plugin' || node.name === 'resource';
  return isNamed ? `${isTask(node) ? 'task' : node.name} ${node.values[0]?.value}` : node.name;
}

function withoutValuesOf(others: KdlNode[], node: KdlNode): KdlNode[] {
  const known = others.flatMap(({ values }) => values.map(({ value }) => value));
  const values = node.values.filter(({ value }) => !known.includes(value));
  return values.length === 0 && node.values.length > 0 ? [] : [{ ...node, values }];
}
