import type { KdlNode } from '../kdl/tree.js';
import type { ParsedAgent } from '../parsed.js';
import type { Delegation, Diagnostic } from '../types.js';
import { readBlock, type Vocabulary } from './block.js';
import * as fields from './fields.js';
import { FieldError } from './fields.js';

const EXAMPLE = 'delegate { template "reviewer"; max 3 }';
const DEFAULT_MAX = 3;

export const DELEGATE_NODES: Vocabulary<Delegation> = {
  where: 'in delegate',
  repeatable: ['template'],
  isStrict: true,
  readers: {
    template(node, { templates }) {
      fields.checkShape(node, { example: 'template "reviewer"', values: [1, Infinity] });
      templates.push(...node.values.map((value) => fields.asFilledText(value, 'A template')));
    },
    max(node, delegation) {
      delegation.max = fields.readCount(node);
      if (delegation.max === 0)
        throw new FieldError(node.at, 'max cannot be zero; raise it, or remove delegate.');
    },
  },
};

export function readDelegate(block: KdlNode, agent: ParsedAgent, issues: Diagnostic[]): void {
  const delegation: Delegation = { templates: [], max: DEFAULT_MAX, at: block.at };
  const before = issues.length;
  readBlock(block, DELEGATE_NODES, delegation, issues);
  fields.checkShape(block, { example: EXAMPLE, block: true });
  if (delegation.templates.length > 0) agent.delegate = delegation;
  else if (issues.length === before)
    throw new FieldError(block.at, `delegate needs a template; write ${EXAMPLE}.`);
}

/** Its tools come with the MCP server, and it hears of its helpers by mail. */
export function equipToDelegate(agent: ParsedAgent): void {
  if (!agent.delegate) return;
  if (agent.mcp === false)
    throw new FieldError(agent.delegate.at, 'delegate needs the MCP server; remove mcp #false.');
  agent.mcp = agent.ding = true;
}
