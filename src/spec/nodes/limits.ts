import type { KdlNode } from '../kdl/tree.js';
import { MIN_MEMORY_BYTES } from '../limits.js';
import type { ParsedAgent } from '../parsed.js';
import type { Diagnostic, Limits } from '../types.js';
import { readBlock, type Vocabulary } from './block.js';
import * as fields from './fields.js';

export const LIMIT_NODES: Vocabulary<Limits> = {
  where: 'in limits',
  readers: {
    memory: (node, limits) => (limits.memoryBytes = fields.readSize(node, '"4GiB"', MIN_MEMORY_BYTES)),
    cpu: (node, limits) => (limits.cpu = fields.readNumber(node, 2, [0.01, 10_000])),
  },
};

export function readLimits(block: KdlNode, agent: ParsedAgent, issues: Diagnostic[]): void {
  const limits: Limits = {};
  readBlock(block, LIMIT_NODES, limits, issues);
  fields.checkShape(block, { example: 'limits { memory "4GiB"; cpu 2 }', block: true });
  if (Object.keys(limits).length > 0) agent.limits = limits;
}
