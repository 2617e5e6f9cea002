import { expect } from 'vitest';
import { parseSpec } from '../../src/spec/parse.js';
import { resolveSpec } from '../../src/spec/resolve.js';

export const SEAT = 'agents/dev3/pine/agent.kdl';

/** Goes through JSON, as a cached parse does. */
export function load(source, relativePath = SEAT) {
  const parsed = JSON.parse(JSON.stringify(parseSpec(Buffer.from(source))));
  return resolveSpec(parsed, { relativePath, askingHost: 'asker' });
}

export function issuesOf(source, relativePath) {
  const { nodes, issues } = load(source, relativePath);
  return [...issues, ...nodes.flatMap((node) => node.issues)];
}

/** The first agent of a file that must have no issues. */
export function agentOf(source, relativePath) {
  expect(issuesOf(source, relativePath)).toEqual([]);
  return load(source, relativePath).nodes[0].agent;
}

/** A runnable agent with `body` on its second line. */
export function withBody(body) {
  return `agent {\n${body}\nexec "filler" { command "true" }\n}\n`;
}

export function withoutPositions(value) {
  return JSON.parse(JSON.stringify(value, (key, member) => (key === 'at' ? undefined : member)));
}
