import { DEFAULT_BACKOFF } from '../defaults.js';
import type { KdlNode } from '../kdl/tree.js';
import type { Diagnostic, RestartPolicy } from '../types.js';
import { readBlock, type Vocabulary } from './block.js';
import * as fields from './fields.js';
import { FieldError } from './fields.js';

export const RESTART_NODES: Vocabulary<Partial<RestartPolicy>> = {
  where: 'in restart',
  readers: {
    attempts: (node, policy) => (policy.attempts = fields.readCount(node)),
    interval: (node, policy) => (policy.intervalMs = fields.readDurationMs(node)),
    delay: (node, policy) => (policy.delayMs = fields.readDurationMs(node)),
    mode: (node, policy) => (policy.mode = fields.readChoice(node, ['delay', 'fail'])),
    on: (node, policy) => (policy.on = fields.readChoice(node, ['always', 'failure'])),
    backoff: (node, policy) => (policy.backoff = readFactor(node)),
    'max-delay': (node, policy) => (policy.maxDelayMs = fields.readDurationMs(node)),
    jitter: (node, policy) => (policy.jitter = fields.readNumber(node, 0.2, [0, 1])),
  },
};

export function readRestart(block: KdlNode, issues: Diagnostic[]): Partial<RestartPolicy> {
  const policy: Partial<RestartPolicy> = {};
  readBlock(block, RESTART_NODES, policy, issues);
  fields.checkShape(block, { example: 'restart { attempts 3 }', block: true });
  const refuse = (name: string, problem: string): void => {
    const node = block.children.find((child) => child.name === name);
    if (node) throw new FieldError(node.at, `${name} ${problem}.`);
  };
  if (!block.children.some(({ name }) => name === 'backoff')) {
    refuse('max-delay', 'has no effect without backoff; add backoff 2, or remove it');
    return policy;
  }
  if (policy.delayMs === 0) refuse('delay', 'is zero, which backoff cannot make longer; write delay "1s"');
  const {
    delayMs = Math.min(DEFAULT_BACKOFF.delayMs, policy.maxDelayMs || Infinity),
    maxDelayMs = Math.max(DEFAULT_BACKOFF.maxDelayMs, delayMs),
    jitter = DEFAULT_BACKOFF.jitter,
  } = policy;
  if (maxDelayMs < delayMs) refuse('max-delay', 'is shorter than delay; raise it');
  return { ...policy, delayMs, maxDelayMs, jitter };
}

function readFactor(node: KdlNode): number {
  fields.checkShape(node, { example: 'backoff 2; max-delay "5m"', values: [0, 1] });
  return node.values.length === 0 ? DEFAULT_BACKOFF.factor : fields.readNumber(node, 2, [1, 100]);
}
