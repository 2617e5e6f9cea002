import { describe, expect, test } from 'vitest';
import { impliedId } from '../../src/spec/place.js';
import { agentOf, issuesOf, load, SEAT, withBody } from './support.js';

const BARE = 'agent { command "x" }';
const codes = (source, path) => issuesOf(source, path).map(({ code }) => code);

describe('identity and host', () => {
  test.each([
    [SEAT, 'dev3.pine'],
    ['team/dev3/pine/agent.kdl', 'dev3.pine'],
    ['agents/dev3/pine.kdl', 'dev3.pine'],
    ['agents/dev3.lan/pine.v2.kdl', 'dev3.lan.pine.v2'],
    ['agents/pine/agent.kdl', 'asker.pine'],
    ['agents/pine.kdl', 'asker.pine'],
    ['pine/agent.kdl', 'asker.pine'],
    ['pine.kdl', 'asker.pine'],
  ])('%s implies %s', (relativePath, busId) => {
    expect(agentOf(BARE, relativePath).busId).toBe(busId);
    expect(impliedId({ relativePath, askingHost: 'asker' }).busId).toBe(busId);
  });

  test.each([
    ['agent.kdl', 'no-identity'],
    [null, 'no-identity'],
    ['agents/dev3/-pine/agent.kdl', 'parse-error'],
    ['agents/.dev3/pine/agent.kdl', 'parse-error'],
  ])('%s implies no id', (relativePath, code) => {
    expect(load(BARE, relativePath).nodes).toMatchObject([{ id: null, agent: null, issues: [{ code }] }]);
    expect(impliedId({ relativePath, askingHost: 'asker' })).toBeNull();
  });

  test('a child wins over the argument, and both over the place', () => {
    expect(agentOf('agent "a label/" { identity "elm"; host "far"; command "x" }').busId).toBe('far.elm');
    expect(agentOf('agent "oak" { command "x" }', null)).toMatchObject({
      busId: 'asker.oak',
      declares: { identity: true, host: false },
    });
  });

  test.each(['""', '"a/b"', '".a"', '"-a"', '"a\\tb"', '"a\\u{9b}"', `"${'é'.repeat(101)}"`, '5'])(
    'the place does not stand in for the unusable name %s',
    (name) => {
      for (const source of [
        withBody(`host ${name}`),
        withBody(`identity ${name}`),
        `agent ${name} { command x }`,
      ])
        expect(load(source).nodes).toMatchObject([{ id: null, issues: [{ code: 'parse-error' }] }]);
    },
  );

  test.each([
    ['identity "oak"', ['id-path-mismatch']],
    ['host "far"', ['host-path-mismatch']],
    ['identity "pine"', []],
    ['identity "oak"; host "far"', []],
  ])('%s in the seat of dev3.pine warns of %j', (body, warnings) => {
    expect(codes(withBody(body))).toEqual(warnings);
    expect(load(withBody(body)).nodes[0].agent).not.toBeNull();
  });
});

describe('runtime ids', () => {
  test('a clash inside one agent is reported once', () => {
    expect(issuesOf(withBody('command "x"; exec "e" { id "dev3.pine" }'))).toMatchObject([
      { code: 'dup-id', line: 2, column: 28 },
    ]);
  });

  test('may be 200 bytes long, and no more', () => {
    const task = (length) => withBody(`exec "${'n'.repeat(length - 'dev3.pine.'.length)}"`);
    expect([codes(task(200)), codes(task(201))]).toEqual([[], ['parse-error']]);
  });
});

test.each([
  ['env { ST_AGENT "dev3.pine" }', []],
  ['env { ST_AGENT "$TENURE_HOST.pine" }', []],
  ['env { ST_AGENT "pine" }', ['parse-error']],
  ['exec "e" { env { ST_AGENT "dev3.oak" } }', ['parse-error']],
])('%s gives %j', (body, expected) => expect(codes(withBody(body))).toEqual(expected));

describe('the file as a whole', () => {
  test('one broken agent does not spoil its neighbour', () => {
    const { nodes } = load('agent a { command x }\nagent b { command 1 }', 'fleet.kdl');
    expect(nodes).toMatchObject([
      { agent: { busId: 'asker.a' }, issues: [] },
      { agent: null, id: { busId: 'asker.b' }, at: { line: 2, column: 1 } },
    ]);
  });

  test('a node outside any agent spoils them all', () => {
    expect(load(`${BARE}\nretired #true`)).toMatchObject({
      issues: [{ severity: 'error', line: 2, message: expect.stringContaining('outside any agent') }],
      nodes: [{ agent: null, id: { busId: 'dev3.pine' } }],
    });
  });

  test.each([
    ['', 'is empty'],
    ['\ufeff \r\n', 'is empty'],
    [`// soon\n/- ${BARE}`, 'only comments'],
    ['command "x"', 'outside any agent'],
    ['Agent { command "x" }', 'write agent.'],
  ])('%j is an error only where an agent is expected', (source, cause) => {
    const issues = [{ severity: 'error', message: expect.stringContaining(cause) }];
    for (const path of [SEAT, null]) expect(load(source, path)).toMatchObject({ nodes: [], issues });
    expect(load(source, 'catalog.kdl')).toEqual({ nodes: [], issues: [] });
  });
});
