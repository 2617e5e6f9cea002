// Copilot CLI's screens and files, as version 1.0.102 draws and writes them.
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ADAPTERS } from '../../src/adapters/adapters.js';
import { shownIn } from '../../src/adapters/copilot/shown-conversation.js';
import { recognise } from '../../src/adapters/recognise.js';
import { TranscriptReader } from '../../src/adapters/transcript-reader.js';
import { TurnLog } from '../../src/adapters/turn-log.js';
import { encodePrompt } from '../../src/runtime/activity/prompt-text.js';
import { sandbox } from '../support/sandbox.js';

const { copilot } = ADAPTERS;
const ID = '11111111-1111-4111-8111-111111111111';
const RULE = '─'.repeat(40);
const AT_REST = ' ← open sidebar · Interactive · Manual Approval · / commands   gpt-4.1';

const view = (lines) => ({ lines, cursor: { row: 0, column: 0 }, isDim: () => false, takesPastes: true });
const boxed = (text, above = ' /repo [⎇ main]') => [above, '╻▄▄▄▄▄▄', `┃ ${text}`.trim(), '╹▀▀▀▀▀▀'];
const framed = (...lines) => [`╭${RULE}╮`, ...lines.map((line) => `│ ${line.padEnd(38)} │`), `╰${RULE}╯`];
const form = (...lines) => [
  RULE,
  ' Copilot needs information.',
  ' Which?',
  '',
  ' colour:',
  ...lines,
  '',
  ' ↑/↓ select · enter accept · ctrl+d decline · esc cancel',
  RULE,
];

let clockMs = Date.parse('2027-01-01T00:00:00Z');
const event = (type, data = {}, more = {}) => ({
  type,
  data,
  id: `e${++clockMs}`,
  timestamp: new Date(clockMs).toISOString(),
  ...more,
});
const said = (content, more) => event('user.message', { content, delivery: 'idle', ...more });
const answered = (content) => event('assistant.message', { content, toolRequests: [] });
const jsonLines = (...events) => events.map((one) => `${JSON.stringify(one)}\n`).join('');

function turnsOf(...events) {
  const log = new TurnLog();
  for (const item of events.flatMap((one) => copilot.readTranscriptLine(one))) log.add(item);
  return log.turns;
}

describe('screens', () => {
  test.each([
    [AT_REST, 'idle'],
    [' ○ Working · 15 B esc esc interrupt', 'working'],
    [' Plan · Allow All · ◎ Reading files esc again to edit prompt', 'working'],
    [' ● Waiting for background agents · 417 B esc esc stop agents', 'working'],
    [' ● Waiting for background shells · 116 B esc esc interrupt', 'idle'],
    [' ctrl+c again to exit', undefined],
  ])('below the box, %j is %s', (foot, state) => {
    expect(copilot.screen.readState(view([...boxed(''), foot]))?.state).toBe(state);
    expect(copilot.screen.readState(view([' /repo', RULE, '❯', RULE, foot]))?.state).toBe(state);
  });

  test("the model's words make no state and no dialog", () => {
    const words = [
      ' ● Working esc esc interrupt',
      ...framed('❯ 1. Yes', '  2. No (Esc)').map((line) => `   ${line}`),
    ];
    expect(copilot.screen.readState(view([...words, ...boxed(''), AT_REST])).state).toBe('idle');
  });

  test.each([
    ['shell mode', [...boxed('Execute shell command'), ' Shell · Allow All']],
    ["a question's own words", [...form(' ❯ Other (type your answer below)'), ...boxed('', RULE).slice(1)]],
    ['the sidebar', boxed('').map((line) => `            │${line}`)],
  ])('there is no input box with %s', (_, lines) => {
    expect(copilot.screen.findInputBox(view(lines))).toBeUndefined();
  });

  test('a dialog that no rule knows is blocked, even in a turn', () => {
    const lines = framed('Switch to auto?', '❯ 1. Switch', '  2. Stay');
    expect(copilot.screen.readDialog(view(lines))).toBeUndefined();
    expect(copilot.screen.readState(view(lines))).toMatchObject({ state: 'blocked', kind: 'question' });
  });

  test('a label may wrap, and words that someone has typed are left alone', () => {
    const lines = form('   A long', '  label', '   Bee', ' ❯ Other (type your answer below)');
    const read = (text) => copilot.screen.readDialog(view([...lines, ...boxed(text).slice(1)]));
    expect(read('Type your answer...')).toMatchObject({
      hasDraft: false,
      options: [{ label: 'A long label' }, { label: 'Bee' }, { effect: 'text', isSelected: true }],
    });
    expect(read('The end.').hasDraft).toBe(true);
    expect(
      copilot.screen.readDialog(view(framed('Run?', '  1. Yes', '❯ 2. Yes, but (Esc to stop)'))).hasDraft,
    ).toBe(true);
  });
});

test.each(['!ls', '  !ls', '& deploy', '$', '?', 'HELP', ' exit ', 'exit print'])(
  '%j is typed as text',
  (text) => {
    expect(encodePrompt(text, copilot, { takesPastes: () => true })).toContain(
      `\x1b[200~\u200b${text.trimEnd()}`,
    );
  },
);

test.each(['svc deploy -n api', 'app ls', 'task run --command true', 'init --app shop', 'run local --watch'])(
  "AWS's copilot %s is left alone",
  (words) => {
    expect(recognise({ command: `copilot ${words}` }, null)).toBeUndefined();
    expect(recognise({ argv: ['copilot', '-i', words] }, null).adapter).toBe(copilot);
  },
);

describe('transcripts', () => {
  test('autopilot goes on in the same turn, and a subagent has no say in it', () => {
    expect(
      turnsOf(
        said('go'),
        answered('first'),
        said('', { source: 'autopilot', isAutopilotContinuation: true }),
        event('assistant.message', {
          content: '',
          toolRequests: [{ toolCallId: 'c', name: 'task_complete' }],
        }),
        event('session.task_complete', { summary: 'All finished' }),
        { ...answered('of a subagent'), agentId: 'kid' },
      ),
    ).toMatchObject([{ prompts: [{ text: 'go' }], answer: 'All finished', end: 'done' }]);
  });

  test('a message in an unknown form is not passed over', () => {
    expect(copilot.readTranscriptLine(event('assistant.message', { content: [] }))).toBe('malformed');
  });

  test.each([
    [{ errorType: 'query', statusCode: 500 }, { kind: 'error' }],
    [{ errorType: 'query', statusCode: 400 }, undefined],
    [{ errorType: 'rate_limit', statusCode: 429 }, { kind: 'error' }],
    [{ errorType: 'quota', statusCode: 402 }, undefined],
    [{ errorType: 'authentication', statusCode: 401 }, undefined],
  ])('the error %j has the fault %j', (data, fault) => {
    expect(turnsOf(said('go'), event('session.error', { message: 'no', ...data }))[0].fault).toEqual(fault);
  });

  test('a limit ends when its message says', () => {
    const message =
      "You've hit your session rate limit. Please wait for your limit to reset in 2 hours 5 minutes.";
    const [{ fault }] = turnsOf(said('go'), event('session.error', { errorType: 'rate_limit', message }));
    expect(fault).toEqual({ kind: 'limit', resetsAtMs: clockMs + 125 * 60_000 });
  });

  test('a reader goes on in a file that a rewind has written anew', () => {
    const box = sandbox();
    const kept = [said('one'), answered('1')];
    box.write('events.jsonl', jsonLines(...kept, said('undone')));
    const reader = new TranscriptReader(copilot, box.path('events.jsonl'));
    reader.readNew();
    box.write('new', jsonLines(...kept, event('session.usage_checkpoint'), said('two')));
    fs.renameSync(box.path('new'), box.path('events.jsonl'));
    expect(reader.readNew()).toMatchObject([{ text: 'two' }]);
  });

  test('subagents and compactions count in usage, without what was cached', () => {
    const counts = { model: 'm', inputTokens: 1200, cacheReadTokens: 200, outputTokens: 50 };
    for (const line of [
      event('session.usage_record', { usage: counts }, { agentId: 'kid' }),
      event('session.compaction_complete', { compactionTokensUsed: counts }),
    ])
      expect(copilot.usage.readLine(line)).toMatchObject({
        tokens: { input: 1000, cached: 200, output: 50 },
      });
  });
});

test.each([
  [[event('session.model_change', { source: 'startup' })], []],
  [[event('session.model_change', { source: 'model_command' })], [/model/]],
  [[event('session.schedule_created', { id: 1 })], [/scheduled/]],
  [[event('session.schedule_created', { id: 1 }), event('session.schedule_cancelled', { id: 1 })], []],
  [[event('permission.completed', { result: { kind: 'approved-for-session' } })], [/approval/]],
  [[event('subagent.started', { executionMode: 'background' }, { agentId: 'kid' })], [/subagent/]],
])('sleep would lose what only the program holds, case %#', (events, held) => {
  const box = sandbox();
  box.write('events.jsonl', jsonLines(...events));
  expect(
    copilot.heldInMemory({ transcripts: [box.path('events.jsonl')], launchedAtMs: 0, args: [] }),
  ).toEqual(held.map((words) => expect.stringMatching(words)));
});

describe('a resume', () => {
  function relaunch({ events = [], changed = [], args = [], isElsewhere = false }) {
    const box = sandbox();
    const cwd = box.path('home');
    box.write('events.jsonl', jsonLines(...events));
    const conversation = { id: ID, home: cwd, cwd, folder: '/usr', transcript: box.path('events.jsonl') };
    const past = { conversation, changed, isResumed: true, isChosen: false, resumeWords: [] };
    return copilot.relaunch(past, { args, environment: new Map() }, isElsewhere ? box.path('bin') : cwd);
  }

  test('stays where /cwd has led, unless the workspace has changed', () => {
    const events = [event('session.context_changed', { cwd: '/usr' })];
    expect(relaunch({ events }).added).toEqual(['-C', '/usr']);
    expect(relaunch({ events, isElsewhere: true }).added).toEqual(['-C', '.']);
  });

  test('is held if it would keep what the spec no longer gives', () => {
    const events = [event('session.permissions_changed', { allowAllPermissionMode: 'on' })];
    expect(() => relaunch({ events, changed: ['permissions'] })).toThrow(/permissions/);
    expect(relaunch({ events, changed: ['permissions'], args: ['--yolo'] }).dropped).toEqual([]);
    expect(() => relaunch({ changed: ['--model'] })).toThrow(/--model/);
    expect(relaunch({ changed: ['--agent'] }).added).toContain('--agent=');
  });
});

test('trust keeps the comments of its file, and leaves a damaged one alone', () => {
  const { add } = copilot.trust;
  const once = add('// Managed.\n{ "a": 1 }\n', '/one');
  const twice = add(once, '/two');
  expect(twice.startsWith('// Managed.\n')).toBe(true);
  expect(JSON.parse(twice.replace('// Managed.', ''))).toEqual({ a: 1, trustedFolders: ['/one', '/two'] });
  expect(add(twice, '/one')).toBe(twice);
  expect(JSON.parse(add('', '/one'))).toEqual({ trustedFolders: ['/one'] });
  for (const text of ['{', '[]', '{"trustedFolders": "/"}'])
    expect(() => add(text, '/one')).toThrow(SyntaxError);
});

test('the conversation on its screen stays that while it shuts down, and as its log grows', () => {
  const note = (verb, id) => `2027-01-01T00:00:00.000Z [INFO] ${verb} foreground session: ${id}\n`;
  const earlier = ID.replace('1', '2');
  const start = note('Registering', earlier) + note('Unregistering', earlier) + note('Registering', ID);
  const log = sandbox().write('process-1-2.log', start + note('Unregistering', ID));
  expect(shownIn(log)).toBe(ID);
  fs.appendFileSync(log, 'more\n'.repeat(100_000));
  expect(shownIn(log)).toBe(ID);
});

test('an answer whose first part it has not recorded is an error, and the next is none', () => {
  const cutOff = event('session.usage_record', { usage: { finishReason: 'length' } });
  const lines = jsonLines(said('go'), cutOff, answered('the rest'), said('again'), answered('whole'));
  const log = new TurnLog();
  for (const item of new TranscriptReader(copilot, sandbox().write('events.jsonl', lines)).newItems())
    log.add(item);
  expect(log.turns.map(({ error }) => error)).toEqual([expect.stringContaining('cut off'), null]);
});
