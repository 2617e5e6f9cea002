import { DEFAULT_AUTO_CONTINUE } from '../defaults.js';
import type { KdlNode } from '../kdl/tree.js';
import type { ParsedAgent } from '../parsed.js';
import type { AutoContinue, Budget, Diagnostic } from '../types.js';
import { type NodeReader, readBlock, type Vocabulary } from './block.js';
import * as fields from './fields.js';
import { FieldError } from './fields.js';
import { readSchedule } from './schedule.js';

export const BUDGET_NODES: Vocabulary<Partial<Budget>> = {
  where: 'in budget',
  // To ignore `dollars 5` would leave the agent without the limit that its owner believes it has.
  isStrict: true,
  readers: {
    tokens: (node, budget) => (budget.tokens = refuseZero(node, fields.readCount(node))),
    per: (node, budget) => (budget.perMs = readSpan(node)),
  },
};

export const AUTO_CONTINUE_NODES: Vocabulary<AutoContinue> = {
  where: 'in auto-continue',
  isStrict: true,
  readers: {
    on(node, policy) {
      fields.checkShape(node, { example: 'on "interrupted" "error" "limit"', values: [1, 3] });
      policy.on = node.values.map((value) => fields.asChoice(value, 'on', DEFAULT_AUTO_CONTINUE.on));
    },
    attempts: (node, policy) => (policy.attempts = refuseZero(node, fields.readCount(node))),
    delay: (node, policy) => (policy.delayMs = readSpan(node)),
  },
};

/** The nodes for an agent that is left alone. */
export const OVERNIGHT_READERS: Record<string, NodeReader<ParsedAgent>> = {
  budget: readBudget,
  'auto-continue'(block, agent, issues) {
    const policy = { ...DEFAULT_AUTO_CONTINUE };
    readBlock(block, AUTO_CONTINUE_NODES, policy, issues);
    fields.checkShape(block, {
      example: 'auto-continue { on "interrupted" "error"; attempts 3 }',
      block: true,
    });
    agent.autoContinue = policy;
  },
  schedule: readSchedule,
  'stuck-after': (node, agent) => (agent.stuckAfterMs = readSpan(node)),
  'sleep-after'(node, agent) {
    // So that a project's file can undo what `new` writes.
    if (fields.onlyValue(node, '"30m"').value !== 'never') agent.sleepAfterMs = readSpan(node);
  },
};

function readBudget(block: KdlNode, agent: ParsedAgent, issues: Diagnostic[]): void {
  const example = 'budget { tokens 2000000; per "1d" }';
  const budget: Partial<Budget> = {};
  const before = issues.length;
  readBlock(block, BUDGET_NODES, budget, issues);
  fields.checkShape(block, { example, block: true });
  if (budget.tokens !== undefined) agent.budget = { tokens: budget.tokens, perMs: budget.perMs ?? null };
  else if (issues.length === before) throw new FieldError(block.at, `budget needs tokens; write ${example}.`);
}

function readSpan(node: KdlNode): number {
  return refuseZero(node, fields.readDurationMs(node));
}

/** Some tools take zero for "no limit", and others for "none allowed". */
function refuseZero({ name, at }: KdlNode, value: number): number {
  if (value === 0) throw new FieldError(at, `${name} cannot be zero; raise it, or remove it.`);
  return value;
}
