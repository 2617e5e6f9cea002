// OpenCode's plugin on made-up events, and its profile on saved screens.
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ADAPTERS } from '../../src/adapters/adapters.js';
import { faultOf } from '../../src/adapters/opencode/faults.js';
import { Mirror } from '../../src/adapters/opencode/plugin/mirror.js';
import { TranscriptReader } from '../../src/adapters/transcript-reader.js';
import { TurnLog } from '../../src/adapters/turn-log.js';
import { sandbox } from '../support/sandbox.js';

const { opencode } = ADAPTERS;
const sessionID = 'ses_one';
const TOKENS = { input: 1, output: 2, reasoning: 3, cache: { read: 4, write: 5 } };

const message = (id, role, more) => ({ id, role, sessionID, time: { created: Date.now() }, ...more });
const part = (messageID, type, more) => ({ id: `${messageID}-${type}`, messageID, sessionID, type, ...more });
const prompt = (id, text) => ({ info: message(id, 'user'), parts: [part(id, 'text', { text })] });
const reply = (id, text, more = { finish: 'stop' }) => ({
  info: message(id, 'assistant', { time: { created: Date.now(), completed: Date.now() }, ...more }),
  parts: [part(id, 'text', { text }), part(id, 'step-finish', { reason: more.finish, tokens: TOKENS })],
});
const status = (type) => ({ type: 'session.status', properties: { sessionID, status: { type } } });
const updated = (info) => ({ type: 'message.updated', properties: { info } });
const partUpdated = (one) => ({ type: 'message.part.updated', properties: { part: one } });
const begun = (info) =>
  updated({ ...info, time: { created: info.time.created }, finish: undefined, error: undefined });
const eventsOf = ({ info, parts }) => [begun(info), ...parts.map(partUpdated), updated(info)];

function stage(stored = [], session = {}) {
  const folder = sandbox().path('mirrors');
  const path = () => opencode.findTranscript(folder, sessionID);
  const launch = () =>
    new Mirror(folder, {
      session: async (id) => ({ id, time: { created: 0 }, ...session }),
      messages: async () => stored,
    });
  const mirror = launch();
  const lines = () => fs.readFileSync(path(), 'utf8').trim().split('\n').map(JSON.parse);
  return {
    mirror,
    launch,
    path,
    lines,
    take: (...events) => Promise.all(events.flat().map((event) => mirror.take(event))),
    responses: () => lines().flatMap((line) => opencode.usage.readLine(line)?.tokens ?? []),
    turns() {
      const log = new TurnLog();
      for (const item of new TranscriptReader(opencode, path()).readNew()) log.add(item);
      return log.turns.map(({ prompts, answer, end, error }) => [prompts[0]?.text, answer, error ?? end]);
    },
  };
}

describe('the mirror', () => {
  test('takes a turn for interrupted if it finished between the abort of its subagent and its own', async () => {
    const at = stage();
    await at.mirror.open(sessionID);
    const state = { status: 'error', input: {}, error: 'Task cancelled' };
    const call = reply('m2', 'I will ask', { finish: 'tool-calls' });
    call.parts.splice(1, 0, part('m2', 'tool', { tool: 'task', state }));
    const turn = (asked, ...replies) => [
      eventsOf(asked),
      status('busy'),
      ...replies.map(eventsOf),
      status('idle'),
    ];
    await at.take(...turn(prompt('m1', 'one'), call, reply('m3', 'no matter')));
    await at.take(...turn(prompt('m4', 'two'), reply('m5', 'fine')));
    expect(at.turns().map((one) => one.at(-1))).toEqual(['interrupted', 'done']);
  });

  test('fills in the past once, and gives no end to a turn that was cut short', async () => {
    const cut = { ...reply('m4', 'half'), info: message('m4', 'assistant') };
    const at = stage([prompt('m1', 'one'), reply('m2', 'first'), prompt('m3', 'two'), cut]);
    await at.mirror.open(sessionID);
    await at.launch().open(sessionID);
    expect(at.turns()).toEqual([
      ['one', 'first', 'done'],
      ['two', 'half', null],
    ]);
    expect(at.responses()).toEqual(Array(2).fill({ input: 6, cached: 4, output: 5 }));
  });

  test('keeps a first prompt in its turn, though the store shows it before its event', async () => {
    const stored = [];
    const at = stage(stored);
    stored.push(prompt('m1', 'one'));
    await at.mirror.open(sessionID);
    await at.take(eventsOf(stored[0]), status('busy'), eventsOf(reply('m2', 'first')), status('idle'));
    expect(at.turns()).toEqual([['one', 'first', 'done']]);
    expect(at.lines().map(({ type }) => type)).not.toContain('start');
  });

  test('does not count what a fork has copied', async () => {
    const at = stage([prompt('m1', 'one'), reply('m2', 'first')], { time: { created: Date.now() + 60_000 } });
    await at.mirror.open(sessionID);
    expect([at.turns(), at.responses()]).toEqual([[['one', 'first', 'done']], []]);
  });

  test('drops the words of a response that is tried again', async () => {
    const at = stage();
    const { info, parts } = reply('m2', 'whole');
    const lost = partUpdated({ ...parts[0], id: 'lost', text: 'half' });
    await at.take(eventsOf(prompt('m1', 'one')), status('busy'), begun(info), lost, status('retry'));
    await at.take(parts.map(partUpdated), updated(info), status('idle'));
    expect(at.turns()).toEqual([['one', 'whole', 'done']]);
  });

  test.each([
    [{ name: 'APIError', data: { message: 'down' } }, 'down'],
    [{ name: 'MessageAbortedError' }, 'interrupted'],
  ])('ends a turn with %o only at the second "idle"', async (error, end) => {
    const at = stage();
    const { info } = reply('m2', '', { error });
    const halt = [{ type: 'session.error', properties: { sessionID, error } }, status('idle')];
    await at.take(eventsOf(prompt('m1', 'one')), status('busy'), begun(info), halt);
    expect(at.turns()).toEqual([['one', null, null]]);
    await at.take(updated(info), status('idle'));
    expect(at.turns()).toEqual([['one', null, end]]);
  });

  test('gives a prompt that has waited for an answer a turn of its own', async () => {
    const at = stage();
    const [start, ...rest] = eventsOf(reply('m2', 'first', { finish: 'stop', parentID: 'm1' }));
    await at.take(eventsOf(prompt('m1', 'one')), status('busy'), start, eventsOf(prompt('m3', 'two')), rest);
    await at.take(eventsOf(reply('m4', 'second', { finish: 'stop', parentID: 'm3' })), status('idle'));
    expect(at.turns()).toEqual([
      ['one', 'first', 'done'],
      ['two', 'second', 'done'],
    ]);
  });

  test('a prompt that only gets a compaction has failed', async () => {
    const at = stage();
    const summary = reply('m2', 'all so far', { finish: 'stop', summary: true, parentID: 'm1' });
    await at.take(eventsOf(prompt('m1', 'one')), status('busy'), eventsOf(summary), status('idle'));
    expect(at.turns()).toEqual([['one', null, expect.stringContaining('did not answer')]]);
  });

  test('hides what /undo takes back, until /redo', async () => {
    const at = stage([prompt('m1', 'one'), reply('m2', 'first'), prompt('m3', 'two'), reply('m4', 'second')]);
    const undo = (revert) =>
      at.take({ type: 'session.updated', properties: { info: { id: sessionID, revert } } });
    const said = () => {
      const isUndone = opencode.findUndone(at.path());
      return at.lines().flatMap((line) => (isUndone(line) ? [] : (line.text ?? [])));
    };
    await at.mirror.open(sessionID);
    await undo({ messageID: 'm3' });
    expect(said()).toEqual(['one', 'first']);
    await undo(undefined);
    expect(said()).toEqual(['one', 'first', 'two', 'second']);
  });
});

test.each([
  [{ status: 503 }, { kind: 'error' }],
  [{ status: 401 }, undefined],
  [{ status: 429, body: '{"error":{"code":"insufficient_quota"}}' }, undefined],
  [{ text: 'Connection reset by server' }, { kind: 'error' }],
  [{ name: 'ContextOverflowError', text: 'the stream is too long' }, undefined],
  [
    { body: '{"error":{"type":"usage_limit_reached","resets_at":90}}' },
    { kind: 'limit', resetsAtMs: 90_000 },
  ],
  [
    { body: 'GoUsageLimitError', retryAfter: '60' },
    { kind: 'limit', resetsAtMs: 61_000 },
  ],
  [{ body: 'FreeUsageLimitError' }, { kind: 'limit', resetsAtMs: null }],
])('the fault of %o', (failure, fault) => {
  expect(faultOf({ name: 'APIError', text: 'it failed', ...failure }, 1000)).toEqual(fault);
});

describe('its screen', () => {
  const screenOf = (lines, row = 0, column = 0) => ({
    lines,
    cursor: { row, column, isVisible: true },
    isDim: () => false,
  });
  const framed = (...lines) => ['', '  ┃', ...lines.map((line) => `  ┃  ${line}`.trimEnd())];
  const box = (text, foot = ['Build · model pretend']) => [
    ...framed(...text, '', ...foot),
    '  ╹▀▀▀▀▀▀▀▀',
    '   /repo',
  ];

  test.each([
    ['empty', box(['']), ['']],
    ['with a hint', box(['Ask anything… "Fix broken tests"']), ['']],
    ['with a draft of paragraphs', box(['one', '', 'two']), ['one', '', 'two']],
    ['above a long name of a model', box([''], ['Build · model', '        pretend']), ['']],
    ['in shell mode', box([''], ['Shell']), undefined],
  ])('the box, %s', (_, lines, text) => {
    expect(opencode.screen.findInputBox(screenOf(lines, 2, 5))?.text).toEqual(text);
  });

  test('a menu has the cursor, and so hides the box', () => {
    expect(opencode.screen.findInputBox(screenOf(box(['']), 0, 14))).toBeUndefined();
  });

  test('a command cannot hide its start behind a heading of its own', () => {
    const command = ['$ rm -r work; echo "', '△ Permission required', '$ ls"'];
    const options = ' Allow once   Allow always   Reject  ctrl+f fullscreen';
    const screen = screenOf(
      framed('△ Permission required', '  # Shell command', '', ...command, '', '', options, ''),
    );
    expect(opencode.screen.readDialog(screen, 'permission').detail[0]).toBe('rm -r work; echo "');
    expect(opencode.screen.readDialog(screen, undefined)).toBeUndefined();
  });

  test("a question whose text field is open is someone's draft", () => {
    const question = (...field) =>
      opencode.screen.readDialog(
        screenOf(
          framed('Which?', '', '1. Red', '', '2. Type your own answer', ...field, '', '↑↓ select', ''),
        ),
        'question',
      );
    expect(question()).toMatchObject({ hasDraft: false, options: [{ keys: ['1'] }, { effect: 'text' }] });
    expect(question('   Type your own answer').hasDraft).toBe(true);
  });
});

describe('a launch', () => {
  function variablesFor(args, environment, mcp) {
    const kit = {
      folder: '/kit',
      cwd: '/work',
      mcp,
      file: (name, text) => (name.endsWith('.js') ? `/${name}` : text),
    };
    const { variables } = opencode.equip({ args, environment: new Map(Object.entries(environment)) }, kit);
    return Object.fromEntries(variables);
  }

  test("adds to the user's content if both of its variables are taken", () => {
    const own = {
      OPENCODE_CONFIG: '/own.json',
      OPENCODE_CONFIG_CONTENT: '{"permission":"ask","plugin":["x"],}',
    };
    const variables = variablesFor(['run', 'job'], own, { name: 'tenure', command: 'node', args: ['mcp'] });
    expect(variables.OPENCODE_CONFIG).toBeUndefined();
    expect(JSON.parse(variables.OPENCODE_CONFIG_CONTENT)).toEqual({
      permission: { '*': 'ask', 'tenure_*': 'allow' },
      plugin: ['x', 'file:///tenure-job.js'],
      mcp: { tenure: { type: 'local', command: ['node', 'mcp'], enabled: true } },
    });
  });

  test('refuses settings that it would lose', () => {
    const own = { OPENCODE_CONFIG: '/own.json', OPENCODE_CONFIG_CONTENT: '{' };
    expect(() => variablesFor(['run'], own)).toThrow('OPENCODE_CONFIG_CONTENT');
    expect(() => variablesFor([], { OPENCODE_TUI_CONFIG: '$HOME/tui.json' })).toThrow('env node');
  });

  test('leaves a chore and a screen of another server alone', () => {
    expect([variablesFor(['models'], {}), variablesFor(['attach', 'http://localhost:1'], {})]).toEqual([
      {},
      {},
    ]);
  });
});

test('an answer that is cut off is an error', async () => {
  const { take, turns } = stage();
  const half = reply('m2', 'half', { finish: 'length' });
  await take(eventsOf(prompt('m1', 'go')), status('busy'), eventsOf(half), status('idle'));
  expect(turns()).toEqual([['go', 'half', expect.stringContaining('cut off')]]);
});
