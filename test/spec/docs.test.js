import fs from 'node:fs';
import { expect, test } from 'vitest';
import { AGENT_NODES } from '../../src/spec/nodes/agent.js';
import { LIMIT_NODES } from '../../src/spec/nodes/limits.js';
import { RENDER_NODES } from '../../src/spec/nodes/render.js';
import { RESTART_NODES } from '../../src/spec/nodes/restart.js';
import { TASK_NODES } from '../../src/spec/nodes/task.js';
import { issuesOf } from './support.js';

const read = (path) => fs.readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

const reference = read('docs/reference/spec.md');
const manual = read('man/tenure-agent.kdl.5');
const knownNodes = [AGENT_NODES, TASK_NODES, RESTART_NODES, LIMIT_NODES, RENDER_NODES].flatMap(
  ({ readers }) => Object.keys(readers),
);
const rowHeads = captures(captures(reference, /^\|([^|]*)\|/gm).join(), /`([\w-]+)[^`]*`/g);

test('every node has a row in the reference', () => {
  expect(knownNodes.filter((name) => !rowHeads.includes(name))).toEqual([]);
});

test('every node has an entry in the man page', () => {
  const entries = captures(captures(manual, /^\.It (.*)/gm).join(' '), /\bIc (\S+)/g);
  expect(knownNodes.filter((name) => !entries.includes(name))).toEqual([]);
});

test('every issue code has a row in the reference', () => {
  const [union] = captures(read('src/spec/types.ts'), /type IssueCode =([^;]*)/g);
  const codes = captures(union, /'(.*)'/g);
  expect(codes).toContain('parse-error');
  expect(codes.filter((code) => !rowHeads.includes(code))).toEqual([]);
});

test('every example is a valid spec', () => {
  const examples = [
    ...captures(reference, /```kdl\n(.*?)```/gs),
    ...captures(manual, /\.Bd -literal\n(.*?)\.Ed/gs),
  ];
  expect(examples.length).toBeGreaterThan(1);
  expect(examples.flatMap((example) => issuesOf(example))).toEqual([]);
});
