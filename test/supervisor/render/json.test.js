import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { composeContent } from '../../../src/supervisor/render/content.js';
import { describeLoss, wantedIds } from '../../../src/supervisor/render/entries.js';
import { entryId, mergeJson } from '../../../src/supervisor/render/json-merge.js';
import { readJson } from '../../../src/supervisor/render/json.js';

function upsert(text, patch, arrays = 'merge') {
  const edits = [{ kind: 'json-upsert', patch: readJson(patch).value, arrays }];
  return composeContent({ path: 'f', edits }, Buffer.from(text)).toString();
}

test.each([
  ['{"a": [1, {"x": 1, "y": 2}]}', '{"a": [{"y": 2, "x": 1}, 3]}', { a: [1, { x: 1, y: 2 }, 3] }],
  ['{"a": ["\\u00e9", "b", "b"]}', '{"a": ["é", "c"]}', { a: ['é', 'b', 'b', 'c'] }],
  ['{"a": [1]}', '{"a": []}', { a: [1] }],
  ['{"a": [1,],}', '{"a": ["1"]}', { a: [1, '1'] }],
])('merging the arrays of %s and %s', (text, patch, merged) => {
  expect(JSON.parse(upsert(text, patch))).toEqual(merged);
});

test.each([
  ['{\n\t"a": 1.10 // one\n}\n', '{"b": [2]}', '{\n\t"a": 1.10, // one\n\t"b": [\n\t\t2\n\t]\n}\n'],
  [
    '\ufeff// top\r\n{\r\n  "a": [\r\n    1, // one\r\n  ],\r\n}',
    '{"a": [2]}',
    '\ufeff// top\r\n{\r\n  "a": [\r\n    1, // one\r\n    2,\r\n  ],\r\n}',
  ],
  ['{"a": ["http://x"] /* c */}', '{"a": ["y"]}', '{"a": ["http://x", "y"] /* c */}'],
  ['{ // empty\n}', '{"a": 1}', '{ // empty\n  "a": 1\n}'],
  ['// nothing yet', '{"a": 1}', '// nothing yet\n{\n  "a": 1\n}\n'],
  ['{"a": [1], "a": [2]}', '{"a": [3]}', '{"a": [1], "a": [2, 3]}'],
  ['{"a": [1]} // agrees', '{"a": [1]}', '{"a": [1]} // agrees'],
])('%j keeps its comments and layout', (text, patch, after) => {
  expect(upsert(text, patch)).toBe(after);
});

test('arguments that 0.1 noted word by word are still its own, if it wrote them all', () => {
  const ids = ['"run"', '"old"'].map((value) => entryId({ keys: ['args'], value }));
  const editsFor = (patch) => [{ kind: 'json-upsert', patch: readJson(patch).value, arrays: 'merge' }];
  const before = Buffer.from('{"args": ["run", "old"]}');
  const lossWith = (ownEntries) => {
    const [target, log] = [
      { path: 'f', edits: editsFor('{"args": ["run"]}'), ownEntries },
      { added: [], dropped: [] },
    ];
    composeContent(target, before, log);
    return describeLoss(target, before, log);
  };
  expect([...wantedIds(editsFor(String(before)))]).toEqual(expect.arrayContaining(ids));
  expect(lossWith(ids)).toBeUndefined();
  expect(() => lossWith(ids.slice(0, 1))).toThrow('cannot be merged');
});

test('replacing an array takes out the lines of its entries, and no comment', () => {
  const text = '{\n  "a": [\n    // why\n    1,\n    2, // two\n    3\n  ]\n}\n';
  expect(upsert(text, '{"a": [2]}', 'replace')).toBe('{\n  "a": [\n    // why\n    2 // two\n  ]\n}\n');
});

test('wherever its comments stand, a file keeps them all and comes to say what plain JSON would', () => {
  const key = fc.constantFrom('a', 'b', 'c');
  const { object } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(1, 2, 'x // y', null), tie('array'), tie('object')),
    array: fc.array(tie('value'), { maxLength: 3 }),
    object: fc.dictionary(key, tie('value')),
  }));
  const gaps = fc.infiniteStream(fc.constantFrom('', '', ' ', '\n  ', '\r\n', '/*#*/', ' //#\n', '//# \r\n'));
  const arrays = fc.constantFrom('merge', 'replace');
  const commentsOf = (text) => text.match(/#\d+/g);
  const property = fc.property(
    object,
    object,
    gaps,
    arrays,
    fc.boolean(),
    (base, patch, gap, mode, commas) => {
      let count = 0;
      const plain = JSON.stringify(base);
      const tokens = (commas ? plain.replace(/(?<![[{])[\]}]/g, ',$&') : plain).match(/"[^"]*"|\w+|./g);
      const spaced = tokens.map((token) => token + gap.next().value).join('');
      const text = `/*#*/${spaced}`.replaceAll('#', () => `#${(count += 1)}`);
      const after = upsert(text, JSON.stringify(patch), mode);
      const errors = [];
      expect(parse(after, errors, { allowTrailingComma: commas })).toEqual(
        JSON.parse(upsert(plain, JSON.stringify(patch), mode)),
      );
      expect([errors, commentsOf(after)]).toEqual([[], commentsOf(text)]);
      expect(upsert(after, JSON.stringify(patch), mode)).toBe(after);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('merging arrays looks at each entry a fixed number of times', () => {
  let looks = 0;
  class Counted extends Map {
    [Symbol.iterator]() {
      looks += 1;
      return super[Symbol.iterator]();
    }
  }
  const entries = (from, count) =>
    Array.from({ length: count }, (_, index) => new Counted([['n', `${from + index}`]]));
  const merged = mergeJson(entries(0, 3000), { patch: entries(2900, 300), arrays: 'merge' }, {});
  expect(merged).toHaveLength(3200);
  expect(looks).toBeLessThan(4 * 3300);
});
