import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineSplitter } from '../../src/base/lines.js';

test('lines come out whole wherever the bytes are cut, even inside a character', () => {
  const texts = fc.string({ unit: fc.constantFrom('a', 'é', '🌲', '\r', '\n') });
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 7 }), (text, size) => {
      const [bytes, splitter, lines] = [Buffer.from(text), new LineSplitter(), []];
      for (let at = 0; at < bytes.length; at += size)
        lines.push(...splitter.split(bytes.subarray(at, at + size)));
      const expected = text.split('\n');
      expect(splitter.unfinishedBytes).toBe(Buffer.byteLength(expected.pop()));
      expect(lines.map(String)).toEqual(expected);
    }),
  );
});
