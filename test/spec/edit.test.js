import { expect, test } from 'vitest';
import { setDesiredState } from '../../src/spec/edit.js';
import { MAX_SPEC_BYTES } from '../../src/spec/limits.js';
import { agentOf } from './support.js';

function edit(text, state, reason = null, nodeIndex = 0) {
  return Buffer.from(setDesiredState(Buffer.from(text), nodeIndex, state, reason)).toString();
}

test.each([
  ['agent {\n    command "x"\n}\n', 'agent {\n    retired #true\n    command "x"\n}\n'],
  ['\ufeffagent {\r\n\tcommand "😀"\r\n}', '\ufeffagent {\r\n\tretired #true\r\n\tcommand "😀"\r\n}'],
  ['agent { command "x" }', 'agent { retired #true; command "x" }'],
  ['agent "a"{command "x"}', 'agent "a"{retired #true; command "x"}'],
  ['agent { // {\n  // why\n  command "x"\n}', 'agent { // {\n  retired #true\n  // why\n  command "x"\n}'],
  ['agent { /* a\n b */ command "x" }', 'agent { retired #true; /* a\n b */ command "x" }'],
  ['agent {\n /- retired #true\n ding\n}', 'agent {\n retired #true\n /- retired #true\n ding\n}'],
  ['agent /-{ a } { meta { retired 1 } }', 'agent /-{ a } { retired #true; meta { retired 1 } }'],
])("retiring %j keeps the file's style, and resuming undoes it", (before, after) => {
  expect(edit(before, 'retired')).toBe(after);
  expect(edit(after, 'retired')).toBe(after);
  expect(edit(after, 'running')).toBe(before);
});

test.each([
  ['agent { ding; retired #false /* a */ }', 'agent { ding; retired #true /* a */ }'],
  ['agent {\n  desired-state suspended reason="x" // a\n}', 'agent {\n  retired #true // a\n}'],
  ['agent {\n  retired "yes"\n  desired-state running\n}', 'agent {\n  retired #true\n}'],
  ['agent "a" // b', 'agent "a" { retired #true } // b'],
])('retiring %j leaves one state node', (before, after) => expect(edit(before, 'retired')).toBe(after));

test.each([
  ['agent {\n  retired #true // why\n  ding\n}', 'agent {\n  // why\n  ding\n}'],
  ['agent { retired #true /* why */; ding }', 'agent {  /* why */ ding }'],
  ['agent { ding; retired #true }', 'agent { ding; }'],
  ['agent {\n  retired #true;\n  ding;\n}', 'agent {\n  ding;\n}'],
  ['agent { ding }', 'agent { ding }'],
])('resuming %j keeps its comments', (before, after) => expect(edit(before, 'running')).toBe(after));

test('a reason stays text, whatever it holds', () => {
  const reason = '"; command "rm" } \\ \n\x1b $& 😀';
  expect(agentOf(edit('agent { command "x" }', 'retired', reason))).toMatchObject({
    desiredState: 'retired',
    desiredStateReason: reason,
  });
  expect(edit('agent { ding }', 'suspended')).toBe('agent { desired-state "suspended"; ding }');
});

test('only the chosen agent changes; one that is commented out does not count', () => {
  expect(edit('/- agent z {}\nagent a { ding }\nagent b { ding }', 'retired', null, 1)).toBe(
    '/- agent z {}\nagent a { ding }\nagent b { retired #true; ding }',
  );
});

test.each([
  ['a spec that does not parse', ['agent {', 'retired'], 'invalid-spec', 'line 1, column 7'],
  ['a missing agent', ['agent {}', 'retired', null, 1], 'invalid-spec', 'no agent number 2'],
  ['passing the size limit', ['agent {}'.padEnd(MAX_SPEC_BYTES), 'retired'], 'invalid-spec', 'by 15 bytes'],
  ['a long reason', ['agent {}', 'retired', 'x'.repeat(161)], 'usage', '161 bytes'],
  ['half a character', ['agent {}', 'retired', '\ud83d'], 'usage', 'not valid Unicode'],
  ['a reason for running', ['agent {}', 'running', 'x'], 'usage', 'suspended or retired'],
])('it refuses %s', (_, words, code, cause) => {
  expect(() => edit(...words)).toThrow(
    expect.objectContaining({ code, message: expect.stringContaining(cause) }),
  );
});
