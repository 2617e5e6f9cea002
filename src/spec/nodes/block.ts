import { errorAt, warningAt } from '../diagnostics.js';
import type { KdlNode } from '../kdl/tree.js';
import { excerpt } from '../quote.js';
import type { Diagnostic } from '../types.js';
import { FieldError } from './fields.js';
import { findIntended } from './typos.js';

export type NodeReader<Target> = (node: KdlNode, target: Target, issues: Diagnostic[]) => void;

/** The nodes that one kind of block may hold, and how each is read into a `Target`. */
export interface Vocabulary<Target> {
  /** Completes "x means nothing ...". */
  where: string;
  readers: Record<string, NodeReader<Target>>;
  repeatable?: readonly string[];
  /** How often some of those may be given. */
  most?: Readonly<Record<string, number>>;
  /** Nodes for other tools, which pass without a word. */
  foreign?: readonly string[];
  /** Any other node is an error. */
  isStrict?: true;
}

export function readBlock<Target>(
  block: KdlNode,
  vocabulary: Vocabulary<Target>,
  target: Target,
  issues: Diagnostic[],
): void {
  const { readers, repeatable = [], most = {}, foreign = [] } = vocabulary;
  const firstLines = new Map<string, number>();
  const counts = new Map<string, number>();
  for (const node of block.children) {
    const reader = Object.hasOwn(readers, node.name) ? readers[node.name] : undefined;
    if (!reader) {
      if (!foreign.includes(node.name)) issues.push(describeUnknown(node, vocabulary));
      continue;
    }
    const [earlier, limit] = [counts.get(node.name) ?? 0, most[node.name] ?? Infinity];
    counts.set(node.name, earlier + 1);
    if (earlier === limit)
      issues.push(errorAt(node.at, `${excerpt(node.name)} may be given ${limit} times; remove some.`));
    if (earlier < limit && (repeatable.includes(node.name) || isFirst(node, firstLines, issues)))
      collect(issues, () => reader(node, target, issues));
  }
}

/** Notes the node's name in `firstLines`, and reports it if it was there already. */
export function isFirst(node: KdlNode, firstLines: Map<string, number>, issues: Diagnostic[]): boolean {
  const line = firstLines.get(node.name);
  if (line === undefined) firstLines.set(node.name, node.at.line);
  else issues.push(errorAt(node.at, `${excerpt(node.name)} is already given on line ${line}; keep one.`));
  return line === undefined;
}

/** Runs `read`. If it refuses a field, that joins `issues` and the answer is undefined. */
export function collect<T>(issues: Diagnostic[], read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    issues.push(errorAt(error.at, error.message, error.code));
    return undefined;
  }
}

/** A near miss is an error: to ignore `retierd` would leave an agent running. */
function describeUnknown<Target>(
  node: KdlNode,
  { readers, where, isStrict }: Vocabulary<Target>,
): Diagnostic {
  const intended = findIntended(node.name, Object.keys(readers));
  if (intended) return errorAt(node.at, `Unknown node ${excerpt(node.name)}; write ${intended}.`);
  if (isStrict)
    return errorAt(
      node.at,
      `${excerpt(node.name)} means nothing ${where}; write ${Object.keys(readers).join(' or ')}.`,
    );
  const message = `${excerpt(node.name)} means nothing ${where} and is ignored; remove it, or move it to the agent's meta.`;
  return warningAt(node.at, message, 'unknown-node');
}
