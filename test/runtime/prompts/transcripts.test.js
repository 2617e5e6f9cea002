import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ADAPTERS } from '../../../src/adapters/adapters.ts';
import { Transcripts } from '../../../src/runtime/prompts/transcripts.ts';
import { sandbox } from '../../support/sandbox.js';

function turn(text, timestamp) {
  const answer = { role: 'assistant', content: [{ type: 'text', text }], stop_reason: 'end_turn' };
  return [
    { type: 'user', message: { role: 'user', content: text } },
    { type: 'assistant', message: answer },
    { type: 'system', subtype: 'turn_duration' },
  ]
    .map((line) => `${JSON.stringify({ ...line, timestamp, sessionId: 'a' })}\n`)
    .join('');
}

test("a turn that is written just after its transcript was left is read, and another process's later one is not", () => {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  const box = sandbox();
  const [left, cleared] = [
    box.write('left.jsonl', turn('one', '2026-01-01T00:00:00Z')),
    box.write('new.jsonl', ''),
  ];
  const transcripts = new Transcripts(ADAPTERS.claude, 0);
  transcripts.read([left]);
  transcripts.read([cleared]);
  fs.appendFileSync(left, turn('two', '2026-01-01T00:01:00Z'));
  transcripts.read([cleared]);
  clock.mockReturnValue(60_000);
  fs.appendFileSync(left, turn('three', '2026-01-01T00:02:00Z'));
  transcripts.read([cleared]);
  clock.mockRestore();
  expect(transcripts.turns.map(({ answer }) => answer)).toEqual(['one', 'two']);
});

test('a large addition is read in slices, which together give the same turns', () => {
  const path = sandbox().write('large.jsonl', '');
  const texts = Array.from({ length: 100 }, (_, nth) => `${nth} ${'x'.repeat(1000)}`);
  const transcripts = new Transcripts(ADAPTERS.claude, 0);
  transcripts.read([path]);
  fs.appendFileSync(path, `${texts.map((text, nth) => turn(text, new Date(nth * 1000))).join('')}{"torn`);
  do {
    const before = transcripts.turns.length;
    transcripts.read([path], undefined, 10_000);
    expect(transcripts.turns.length - before).toBeLessThanOrEqual(5);
  } while (transcripts.isBehind);
  expect(transcripts.turns.map(({ answer, end }) => [answer, end])).toEqual(
    texts.map((text) => [text, 'done']),
  );
});
