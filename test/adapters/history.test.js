import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { codex } from '../../src/adapters/codex/codex.js';
import { keptPath, transcriptOf, withLatestPart } from '../../src/adapters/conversations.js';
import { ADAPTERS } from '../../src/adapters/adapters.js';
import { HistoryReader } from '../../src/adapters/history.js';
import { keepTranscript } from '../../src/adapters/kept-transcript.js';
import { sandbox } from '../support/sandbox.js';
import { zstdFrameOf } from '../support/zstd.js';

const [ID, SECOND, THIRD] = ['1', '2', '3'].map((digit) => `${digit.repeat(8)}-0000-7000-8000-000000000000`);
const jsonLines = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');
const textsOf = (conversation, path, reader = new HistoryReader()) =>
  [...reader.newItems(conversation, path)].flatMap(({ text }) => text ?? []);

describe('Codex', () => {
  const prompt = (text) => ({
    type: 'event_msg',
    payload: { type: 'item_completed', item: { type: 'UserMessage', content: [{ text }] } },
  });

  /** A conversation that was rewound twice. The clock was put back before the second time. */
  function rewound() {
    const box = sandbox();
    const write = (name, base, kept, dropped) => {
      const start = jsonLines([
        { type: 'session_meta', payload: { id: ID, cwd: '/', history_base: base } },
        ...kept.map(prompt),
      ]);
      const path = box.write(`codex/sessions/${name}.jsonl`, start + jsonLines(dropped.map(prompt)));
      return { path, end_byte_offset: Buffer.byteLength(start) };
    };
    const first = write(`2026/01/01/rollout-T-${ID}`, null, ['oné'], ['undone']);
    const second = write(
      `2026/01/03/rollout-T-${ID}_${SECOND}`,
      { ...first, thread_id: ID },
      ['two'],
      ['undone too'],
    );
    const third = write(`2026/01/02/rollout-T-${ID}_${THIRD}`, { ...second, thread_id: SECOND }, [], []);
    const paths = [first, second, third].map(({ path }) => path);
    return {
      box,
      paths,
      conversation: { adapter: 'codex', id: ID, home: box.path('codex'), transcript: paths[2] },
    };
  }

  function compress(path) {
    fs.writeFileSync(`${path}.zst`, zstdFrameOf(fs.readFileSync(path)));
    fs.rmSync(path);
  }

  test('the latest part is found, though the record names an earlier one', () => {
    const { paths, conversation } = rewound();
    expect(withLatestPart({ ...conversation, transcript: paths[0] }).transcript).toBe(paths[2]);
    expect(textsOf(conversation, paths[2])).toEqual(['oné', 'two']);
  });

  test('a part that is gone is never passed over', () => {
    const { paths, conversation } = rewound();
    fs.rmSync(paths[0]);
    expect(() => textsOf(conversation, paths[2])).toThrow(`the transcript ${ID}, which is gone`);
    fs.rmSync(paths[2]);
    expect(transcriptOf(withLatestPart(conversation))).toBeUndefined();
  });

  test('a follower gets each entry once, while the files are compressed and unpacked', () => {
    const { paths, conversation } = rewound();
    const reader = new HistoryReader();
    const readNew = () => textsOf(conversation, transcriptOf(conversation), reader);
    expect(readNew()).toEqual(['oné', 'two']);
    fs.appendFileSync(paths[2], jsonLines([prompt('three')]));
    const plain = fs.readFileSync(paths[2], 'utf8');
    paths.forEach(compress);
    expect([readNew(), readNew()]).toEqual([['three'], []]);
    expect(textsOf(conversation, transcriptOf(conversation))).toEqual(['oné', 'two', 'three']);
    fs.writeFileSync(paths[2], plain + jsonLines([prompt('four')]));
    expect(readNew()).toEqual(['four']);
    expect(codex.findTranscript(conversation.home, ID)).toBe(paths[2]);
  });

  test('a compressed file that is cut short is an error', () => {
    const { paths, conversation } = rewound();
    compress(paths[2]);
    fs.truncateSync(`${paths[2]}.zst`, 40);
    expect(() => textsOf(conversation, transcriptOf(conversation))).toThrow('is damaged');
  });

  test('the kept transcript replaces only the part that it was made of', () => {
    const { box, paths, conversation } = rewound();
    const where = [
      { catalog: box.catalog, host: 'dev3' },
      { busId: 'dev3.pine', task: 'main' },
    ];
    for (const folder of ['staging', 'conversations/pine/main'])
      fs.mkdirSync(box.hostPath(folder), { recursive: true });
    const before = box.read(paths[2]);
    keepTranscript(...where, { ...conversation, transcript: paths[0] });
    keepTranscript(...where, conversation);
    expect([paths[2], keptPath(...where, conversation)].map((path) => box.read(path))).toEqual([
      before,
      before,
    ]);
    fs.rmSync(paths[2]);
    expect(box.read(keepTranscript(...where, conversation))).toBe(before);
  });
});

describe('Claude Code', () => {
  const said =
    (type) =>
    (uuid, parentUuid, content = uuid) => ({ type, uuid, parentUuid, message: { content } });
  const [user, model] = [said('user'), said('assistant')];
  const result = (uuid, parent) => user(uuid, parent, [{ type: 'tool_result' }]);
  const compaction = (uuid, logicalParentUuid) => ({
    type: 'system',
    subtype: 'compact_boundary',
    uuid,
    parentUuid: null,
    logicalParentUuid,
  });
  const start = [user('a', null), model('A', 'a'), user('b', 'A'), model('B', 'b')];

  test.each([
    ['a rewind', [user('c', 'A')], 'aAc'],
    ['a rewind to the start', [user('c', null)], 'c'],
    ['two rewinds', [user('c', 'A'), model('C', 'c'), user('d', 'C'), user('e', 'C')], 'aAcCe'],
    ['a rewind and a compaction', [user('c', 'A'), compaction('x', 'c'), user('d', 'x')], 'aAcd'],
    ['a summary of the last turn', [compaction('x', 'A'), user('c', 'x')], 'aAbBc'],
    ['a compaction that names no line', [compaction('x', null), user('c', 'x')], 'aAbBc'],
    ['calls side by side', [model('C', 'B'), result('r', 'B'), result('s', 'C'), model('D', 'r')], 'aAbBCD'],
    ['a line whose parent is missing', [user('c', 'lost')], 'aAbBc'],
    ['lines that name each other', [user('c', 'd'), user('d', 'c')], 'aAbBcd'],
    ["a subagent's first line", [{ ...user('c', null), isSidechain: true }], 'aAbB'],
  ])('what is left after %s', (_, rest, left) => {
    const lines = [...start, ...rest].map((line) => ({ ...line, sessionId: ID }));
    const path = sandbox().write(`${ID}.jsonl`, jsonLines(lines));
    expect(textsOf({ adapter: 'claude', id: ID }, path).join('')).toBe(left);
  });
});

test('a transcript of Claude Code that ends before its first prompt is not resumed, but a damaged one is tried', () => {
  const isResumable = (text) => ADAPTERS.claude.isResumable(sandbox().write('a.jsonl', text));
  const start = '{"type":"mode"}\n{"type":"permission-mode"}\n';
  expect(isResumable(`${start}{"type":"ai-title"}\n{"type":"a-later-setting"}\n`)).toBe(false);
  expect(isResumable('{"type":"another-format"}\n')).toBe(true);
  expect([start, `${start}{"type":"user","uuid":"1"}\n`, `${start}garbage\n`, ''].map(isResumable)).toEqual([
    false,
    true,
    true,
    true,
  ]);
});
