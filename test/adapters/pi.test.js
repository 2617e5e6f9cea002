import { describe, expect, test } from 'vitest';
import { ADAPTERS } from '../../src/adapters/adapters.js';
import { HistoryReader } from '../../src/adapters/history.js';
import { TurnLog } from '../../src/adapters/turn-log.js';
import { sandbox } from '../support/sandbox.js';

const { pi } = ADAPTERS;
const timestamp = '2030-01-01T00:00:00.000Z';
const counts = (input, output) => ({ input, output, cacheRead: 0, cacheWrite: 0 });
const message = (fields) => ({ type: 'message', message: fields });
const prompt = (text, tenure) => message({ role: 'user', content: [{ type: 'text', text }], tenure });
const answer = (text, more) =>
  message({ role: 'assistant', content: [{ type: 'text', text }], stopReason: 'stop', ...more });
const failure = (errorMessage) => answer('half', { stopReason: 'error', errorMessage });
const mark = (event, more) => ({ type: 'custom', customType: 'tenure', data: { event, ...more } });
const linked = (entries) =>
  entries.map((entry, at) => ({ id: `${at}`, parentId: at === 0 ? null : `${at - 1}`, timestamp, ...entry }));

function writeSession(box, entries, cwd = box.path('work')) {
  const lines = [{ type: 'session', id: 'id', timestamp, cwd }, ...linked(entries)];
  return box.write('session.jsonl', lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
}

function turnsOf(...entries) {
  const log = new TurnLog();
  for (const line of linked(entries)) for (const item of pi.readTranscriptLine(line)) log.add(item);
  return log.turns;
}

describe('its transcript', () => {
  test('a turn goes on after an error, and ends only at its mark', () => {
    const retried = [prompt('go'), failure('500'), answer('whole')];
    expect(turnsOf(...retried)).toMatchObject([{ end: null }]);
    expect(turnsOf(...retried, mark('settled'))).toMatchObject([
      { end: 'done', answer: 'whole', error: null },
    ]);
    expect(turnsOf(prompt('go'), failure('500'), mark('interrupted'))).toMatchObject([
      { end: 'interrupted' },
    ]);
  });

  test('an answer that is cut off is an error, unless the rest follows', () => {
    const cutOff = [prompt('go'), answer('half', { stopReason: 'length' })];
    expect(turnsOf(...cutOff, mark('settled'))[0].error).toContain('cut off');
    expect(turnsOf(...cutOff, answer('rest'), mark('settled'))[0].error).toBeNull();
  });

  test('a message in an unknown form is not passed over', () => {
    expect(pi.readTranscriptLine(linked([message({ role: 'assistant', content: 1 })])[0])).toBe('malformed');
  });

  test('only the branch of the last line counts, with what was compacted', () => {
    const path = writeSession(sandbox(), [
      prompt('one'),
      { type: 'compaction', summary: 'summary' },
      prompt('undone'),
      answer('undone too'),
      { ...mark('rewound'), parentId: '1' },
    ]);
    const items = [...new HistoryReader().newItems({ adapter: 'pi', id: 'id' }, path)];
    expect(items.map(({ text }) => text)).toEqual(['one', 'summary']);
  });

  test.each([
    ['500 {"error":{"message":"down"}}', { kind: 'error' }],
    ['429 Too many requests', { kind: 'error' }],
    ['{"error":{"code": 503}}', { kind: 'error' }],
    ['Connection error.', { kind: 'error' }],
    ['terminated: other side closed (UND_ERR_SOCKET)', { kind: 'error' }],
    ['429 usage limit reached', { kind: 'limit', resetsAtMs: null }],
    [
      'You have hit your ChatGPT usage limit (plus plan). Try again in ~10 min.',
      { kind: 'limit', resetsAtMs: Date.parse(timestamp) + 630_000 },
    ],
    ['429 {"error":{"code":"insufficient_quota"}}', undefined],
    ['400 the stream option is not valid', undefined],
    ['401 invalid key', undefined],
  ])('whether time mends %s', (text, fault) => {
    expect(turnsOf(prompt('go'), failure(text))[0].fault).toEqual(fault);
  });

  test('whatever spends is counted, and an answer with no count is noticed', () => {
    const items = linked([
      answer('a', { usage: { ...counts(1, 2), cacheRead: 3, cacheWrite: 4 } }),
      { type: 'compaction', usage: counts(10, 20) },
      { type: 'usage', kind: 'cache_warm', usage: counts(30, 0) },
      message({ role: 'toolResult', usage: counts(40, 50) }),
      message({ role: 'toolResult' }),
      answer('b', { usage: counts(0, 0) }),
      answer('c'),
    ]).map((line) => pi.usage.readLine(line));
    expect(items).toMatchObject([
      { tokens: { input: 5, cached: 3, output: 2 } },
      { tokens: { input: 10, output: 20 } },
      { tokens: { input: 30 } },
      { tokens: { input: 40, output: 50 } },
      undefined,
      { type: 'turn-end', hasAnswer: true },
      { type: 'malformed' },
    ]);
  });
});

describe('a resume', () => {
  function relaunch(
    args,
    changed,
    { settings = { defaultProvider: 'p', defaultModel: 'usual' }, entries = [], began } = {},
  ) {
    const box = sandbox();
    box.write('work/file', '');
    box.write('home/.pi/agent/settings.json', JSON.stringify(settings));
    const cwd = box.path('work');
    const conversation = { id: 'id', cwd, transcript: writeSession(box, entries, began) };
    const call = { args, environment: new Map([['HOME', box.path('home')]]) };
    const { added, dropped } = pi.relaunch(
      { conversation, changed, isResumed: true, isChosen: false },
      call,
      cwd,
    );
    return [added[0], ...added.slice(2), ...args.filter((_, at) => !dropped.includes(at))];
  }

  test('forks only where Pi would go back to the wrong folder', () => {
    expect(relaunch([], [])).toEqual(['--session']);
    expect(relaunch([], [], { began: '/' })).toEqual(['--session']);
    expect(relaunch([], ['command'], { began: '/' })).toEqual(['--fork']);
    expect(relaunch([], [], { began: '/nowhere' })).toEqual(['--fork']);
    expect(relaunch(['--fork', 'source'], [])).toEqual(['--session']);
    expect(() => relaunch(['--fork', 'another'], ['source'])).toThrow(/--fork/);
  });

  test('names the usual model and level once the spec does not, unless a person has chosen one', () => {
    const changed = ['model', 'thinking'];
    expect(relaunch([], changed)).toEqual(['--session', '--model', 'p/usual', '--thinking', 'medium']);
    expect(relaunch(['--model', 'new:high'], changed)).toEqual(['--session', '--model', 'new:high']);
    const entries = [
      { type: 'model_change', provider: 'p', modelId: 'mine' },
      mark('chose', { setting: 'model', value: 'p/mine' }),
    ];
    expect(relaunch([], ['model'], { entries })).toEqual(['--session']);
    const overridden = [...entries, answer('', { provider: 'p', model: 'of-the-spec' })];
    expect(relaunch([], ['model'], { entries: overridden })).toEqual(['--session', '--model', 'p/usual']);
    expect(() => relaunch([], ['model'], { settings: {} })).toThrow(/name one with --model/);
  });

  test('takes back a tool that the spec no longer adds', () => {
    expect(relaunch(['-t', '+find'], ['tools'], { settings: { defaultTools: ['read'] } })).toEqual([
      '--session',
      '--tools',
      '-read,-bash,-edit,-write,-grep,-find,-ls,+read,+find',
    ]);
    expect(relaunch(['-t', 'read'], ['tools'])).toEqual(['--session', '-t', 'read']);
  });
});

test.each([
  [['-xt', 'bash'], undefined],
  [['-nc', 'do it'], 'do it'],
  [['--plan', 'value'], undefined],
  [['@notes.md', 'one', 'two'], '@notes.md one two'],
  [['-p', 'a job'], undefined],
])('the first prompt of %j', (args, text) => {
  expect(pi.firstPrompt(args)?.text).toBe(text);
});

test('trust keeps the other folders, and overrules no refusal', () => {
  expect(JSON.parse(pi.trust.add('{"/a": false}', '/b'))).toEqual({ '/a': false, '/b': true });
  for (const text of ['{"/b": false}', '[]', '{'])
    expect(() => pi.trust.add(text, '/b')).toThrow(SyntaxError);
});

describe('its screen', () => {
  const RULE = '─'.repeat(30);
  const screenOf = (lines, row, column) => ({
    lines: [...lines, '~/repo (main)', '0.0%/128k (auto)   model'],
    cursor: { row, column, isVisible: false },
    isDim: () => false,
  });
  const dialogOf = (kind, ...lines) =>
    pi.screen.readDialog(screenOf([RULE, '', ...lines, '', RULE], 0, 0), kind);
  const HINTS = ['', ' ↑↓ navigate  enter select  escape/ctrl+c cancel'];

  test.each([
    ['empty', [RULE, '', RULE], 1, 0, ['']],
    ['in a turn', ['── ⠼ Working ─────', '', RULE], 1, 0, ['']],
    ['scrolled', ['──── ↑ 3 more ────', '', '> 5', RULE], 2, 3, ['', '> 5']],
    ['a draft with the cursor moved up', [RULE, 'one', 'two', RULE], 1, 0, ['one', 'two']],
    ['the menu of models', [RULE, '', '>', '', '→ ✓ one', '  Enter to select', RULE], 2, 2, undefined],
    ['the settings', [RULE, '>', '', '→ Auto-compact  true', RULE], 1, 2, undefined],
    [
      'the tree',
      [RULE, '   Session Tree', '  Type to search:', RULE, '', '› • user: a', '', RULE],
      2,
      18,
      undefined,
    ],
  ])('the box: %s', (name, lines, row, column, text) => {
    expect(pi.screen.findInputBox(screenOf(lines, row, column))?.text).toEqual(text);
  });

  test('a countdown is no part of a request', () => {
    expect(
      dialogOf('permission', ' Run this?', ' rm x (59s)', '', ' → Yes', '   No', ...HINTS),
    ).toMatchObject({
      above: ['Run this?', 'rm x'],
      options: [{ effect: 'allow' }, { effect: 'deny' }],
    });
  });

  test('a wrapped label is one option, and a list that scrolls is not answered', () => {
    const list = [' Which?', '', ' → A long', ' label', '   Short'];
    expect(dialogOf('question', ...list, ...HINTS).options.map(({ label }) => label)).toEqual([
      'A long label',
      'Short',
    ]);
    expect(dialogOf('question', ...list, '  (1/14)', ...HINTS)).toBeUndefined();
  });

  test('a field that someone has typed into is left to them', () => {
    const field = (line) =>
      dialogOf('question', ' Name?', '', line, '', ' enter submit  escape/ctrl+c cancel');
    expect(field('>')).toMatchObject({ hasDraft: false, options: [{ effect: 'text' }] });
    expect(field('> Ad')).toMatchObject({ hasDraft: true });
  });
});
