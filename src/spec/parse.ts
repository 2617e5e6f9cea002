import { errorAt, FILE_START } from './diagnostics.js';
import { wrongQuoteProblem } from './kdl/explain.js';
import { type KdlDocument, readKdl } from './kdl/read.js';
import type { KdlNode } from './kdl/tree.js';
import { readAgent } from './nodes/agent.js';
import { findIntended } from './nodes/typos.js';
import type { ParsedSpec } from './parsed.js';
import { readProfile } from './profile/read.js';
import { excerpt } from './quote.js';
import type { Diagnostic } from './types.js';

/** What `bytes` declare, and all that is wrong with them. Bad input is an answer, never an exception. */
export function parseSpec(bytes: Uint8Array): ParsedSpec {
  // Each bad field throws, and recording its stack would cost more than all of the parsing.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    const document = readKdl(bytes);
    return 'problem' in document ? { agents: [], issues: [document.problem] } : readAgents(document);
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function readAgents(document: KdlDocument): ParsedSpec {
  const agentNodes = document.nodes.filter((node) => node.name === 'agent');
  const profileNode = document.nodes.find((node) => node.name === 'profile');
  if (profileNode && agentNodes.length === 0) return readProfileFile(profileNode, document);
  if (agentNodes.length === 0) return { agents: [], whyNoAgent: explainNoAgent(document) };
  // With the wrong quotes every value is off, and the errors that follow would only hide the cause.
  const misquoted = agentNodes.flatMap(findWrongQuotes);
  if (misquoted.length > 0) return { agents: [], issues: misquoted };

  const agents = agentNodes.map(readAgent);
  const issues = document.nodes.filter((node) => node.name !== 'agent').map(describeOutsider);
  return issues.length > 0 ? { agents, issues } : { agents };
}

function readProfileFile(node: KdlNode, { nodes }: KdlDocument): ParsedSpec {
  const issues = findWrongQuotes(node);
  const read = readProfile(node, issues.length > 0 ? [] : issues);
  for (const { name, at } of nodes.filter((other) => other !== node))
    issues.push(
      errorAt(
        at,
        `A file holds one profile and nothing else; move ${excerpt(name)} into it, or out of the file.`,
      ),
    );
  return { agents: [], profile: { read, at: node.at }, issues };
}

export function findWrongQuotes(node: KdlNode): Diagnostic[] {
  const inChildren = node.children.flatMap(findWrongQuotes);
  for (const { written, at } of [...node.values, ...node.properties]) {
    const problem = written && wrongQuoteProblem(written);
    if (problem) return [errorAt(at, problem), ...inChildren];
  }
  return inChildren;
}

function describeOutsider({ name, at }: KdlNode): Diagnostic {
  if (findIntended(name, ['agent'])) return errorAt(at, `Unknown node ${excerpt(name)}; write agent.`);
  return errorAt(at, `${excerpt(name)} is outside any agent; move it into agent { ... }.`);
}

function explainNoAgent({ nodes, text }: KdlDocument): Diagnostic {
  if (nodes[0]) return describeOutsider(nodes[0]);
  const cause = text.trim() === '' ? 'The file is empty' : 'The file holds only comments';
  return errorAt(FILE_START, `${cause}; write agent { command "..." } in it.`);
}
