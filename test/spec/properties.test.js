import { parse as parseSecond } from '@bgotink/kdl';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { setDesiredState } from '../../src/spec/edit.js';
import { readKdl } from '../../src/spec/kdl/read.js';
import { parseSpec } from '../../src/spec/parse.js';
import { kdlString } from '../../src/spec/quote.js';
import { agentText, anyText, kdlText, mutated } from './arbitraries.js';
import { agentOf, FULL_SPEC, issuesOf, withoutPositions } from './support.js';

// For a longer search: SPEC_SEED=7 SPEC_RUNS=20000 npx vitest run test/spec/properties.test.js
fc.configureGlobal({
  seed: Number(process.env.SPEC_SEED ?? 1),
  numRuns: Number(process.env.SPEC_RUNS ?? 400),
});

const edit = (text, state, reason = null) =>
  Buffer.from(setDesiredState(Buffer.from(text), 0, state, reason)).toString();

function ourTree(nodes) {
  return nodes.map(({ name, values, properties, children }) => ({
    name,
    values: values.map(({ value }) => value),
    properties: properties.map((property) => [property.name, property.value]),
    children: ourTree(children),
  }));
}

function secondTree(document) {
  return (document?.nodes ?? []).map((node) => ({
    name: node.getName(),
    values: node.getArguments(),
    properties: node.getPropertyEntries().map((entry) => [entry.getName(), entry.getValue()]),
    children: secondTree(node.children),
  }));
}

function secondOpinion(text) {
  // In a multi-line string it takes the second half of \\ for the start of a whitespace escape.
  fc.pre(!(text.includes('"""') && /\\\\\s/.test(text)));
  try {
    return secondTree(parseSecond(text));
  } catch (error) {
    if (error.name !== 'InvalidKdlError') throw error;
    return 'invalid';
  }
}

function ourOpinion(text) {
  const { nodes } = readKdl(Buffer.from(text));
  return nodes ? ourTree(nodes) : 'invalid';
}

test('the reader agrees with a second KDL parser', () => {
  fc.assert(fc.property(kdlText, (text) => void expect(ourOpinion(text)).toEqual(secondOpinion(text))));
});

test('on mutated input, the reader agrees with a second KDL parser or reports an error', () => {
  fc.assert(
    fc.property(mutated(kdlText), (text) => {
      const ours = ourOpinion(text);
      if (ours !== 'invalid') expect(ours).toEqual(secondOpinion(text));
    }),
  );
});

test('the reader never throws or hangs on mutated input, and every issue has a place in the file', () => {
  const texts = mutated(
    fc.oneof(
      fc.constant(FULL_SPEC),
      kdlText.map((text) => `agent { ${text} }`),
    ),
  );
  fc.assert(
    fc.property(fc.oneof({ weight: 5, arbitrary: texts }, fc.uint8Array()), (source) => {
      const bytes = Buffer.from(source);
      const parsed = parseSpec(bytes);
      expect(JSON.parse(JSON.stringify(parsed))).toEqual(parsed);
      const lines = bytes.toString().split(/\r\n|\r|\n/);
      for (const { line, column, message } of issuesOf(bytes)) {
        expect(column).toBeGreaterThan(0);
        expect(column).toBeLessThanOrEqual([...lines[line - 1]].length + 1);
        expect(message).toMatch(/^[^\n]{10,400}$/);
      }
    }),
  );
});

test('the edit keeps every other byte and reparses as retired', () => {
  fc.assert(
    fc.property(fc.constantFrom('', '\ufeff'), agentText, (bom, { text, state }) => {
      const before = bom + text;
      const after = edit(before, 'retired');
      expect(withoutPositions(agentOf(after))).toEqual({
        ...withoutPositions(agentOf(before)),
        desiredState: 'retired',
        desiredStateReason: null,
      });
      if (state) expect(after).toBe(before.replace(state, 'retired #true'));
      else {
        let start = 0;
        while (before[start] === after[start]) start++;
        const end = start + after.length - before.length;
        expect(after.slice(0, start) + after.slice(end)).toBe(before);
        expect(after.slice(start, end).replace(/[\s;]/g, '')).toHaveLength('retired#true'.length);
      }
    }),
  );
});

test('suspending and resuming gives back the original bytes, if they declared no state', () => {
  fc.assert(
    fc.property(agentText, ({ text, state }) => {
      const resumed = edit(edit(text, 'suspended', 'a "b"'), 'running');
      expect(agentOf(resumed).desiredState).toBe('running');
      if (!state) expect(resumed).toBe(text);
    }),
  );
});

test('any text survives quoting', () => {
  fc.assert(
    fc.property(anyText, (text) => {
      const source = `node ${kdlString(text)}`;
      expect([ourOpinion(source)[0].values, secondOpinion(source)[0].values]).toEqual([[text], [text]]);
    }),
  );
});
