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
