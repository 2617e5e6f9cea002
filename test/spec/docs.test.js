import { expect, test } from 'vitest';
import { AGENT_NODES } from '../../src/spec/nodes/agent.js';
import { DELEGATE_NODES } from '../../src/spec/nodes/delegate.js';
import { LIMIT_NODES } from '../../src/spec/nodes/limits.js';
import { AUTO_CONTINUE_NODES, BUDGET_NODES } from '../../src/spec/nodes/overnight.js';
import { RENDER_NODES } from '../../src/spec/nodes/render.js';
import { RESTART_NODES } from '../../src/spec/nodes/restart.js';
import { TASK_NODES } from '../../src/spec/nodes/task.js';
import { captures, PAGES, blocksOf, read, rowHeads, sectionOf } from '../docs/pages.js';
import { issuesOf } from './support.js';

const manual = read('man/tenure-agent.kdl.5');
const knownNodes = [
  AGENT_NODES,
  TASK_NODES,
  RESTART_NODES,
  BUDGET_NODES,
  DELEGATE_NODES,
  AUTO_CONTINUE_NODES,
  LIMIT_NODES,
  RENDER_NODES,
].flatMap(({ readers }) => Object.keys(readers));

test('the reference lists exactly the nodes', () => {
  const headings = [
    'In an agent',
    'In a task',
    'In an agent or a task',
    'In restart',
    'In budget',
    'In delegate',
    'In auto-continue',
    'In limits',
    'render',
  ];
  // The first table under each heading is the one of nodes.
  const tables = headings.map(
    (heading) => /(^\|.*\n)+/m.exec(sectionOf('docs/reference/spec.md', heading))[0],
  );
  expect(new Set(tables.flatMap(rowHeads).map((row) => row.split(' ')[0]))).toEqual(new Set(knownNodes));
});

test('the man page lists exactly the nodes', () => {
  const entries = captures(captures(manual, /^\.It (.*)/gm).join(' '), /\bIc (\S+)/g);
  // `content` is a child of two directives.
  expect(new Set(entries)).toEqual(new Set([...knownNodes, 'content']));
});

test('the reference lists exactly the issue codes', () => {
  const [union] = captures(read('src/spec/types.ts'), /type IssueCode =([^;]*)/g);
  const codes = captures(union, /'(.*)'/g);
  expect(codes).toContain('parse-error');
  const section = sectionOf('docs/reference/spec.md', 'Issue codes');
  expect(rowHeads(section).sort()).toEqual(codes.sort());
});

test('every example is a valid spec', () => {
  const examples = [
    // A .tenure.kdl is no spec; test/docs/tutorial.test.js runs that one. Nor is a profile.
    ...PAGES.flatMap((page) => blocksOf(page, 'kdl')).filter(
      (code) => !/^\/\/ (\.tenure\.kdl|profiles\/)/.test(code),
    ),
    ...captures(manual, /\.Bd -literal\n(.*?)\.Ed/gs),
  ];
  expect(examples.length).toBeGreaterThan(1);
  expect(examples.flatMap((example) => issuesOf(example))).toEqual([]);
});
