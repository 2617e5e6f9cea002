import fs from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ADAPTERS } from '../../src/adapters/adapters.js';
import { faultOf } from '../../src/adapters/gemini/faults.js';
import { HistoryReader } from '../../src/adapters/history.js';
import { TranscriptReader } from '../../src/adapters/transcript-reader.js';
import { TurnLog } from '../../src/adapters/turn-log.js';
import { sandbox } from '../support/sandbox.js';

const { gemini } = ADAPTERS;
const ID = '11111111-0000-4000-8000-000000000000';

describe('its screen', () => {
  const saved = fs.readFileSync(new URL('screens/gemini.txt', import.meta.url), 'utf8');
  const SCREENS = new Map(
    saved.split(/^=== /m).map((part) => [part.split('\n')[0], part.split('\n').slice(1)]),
  );

  /** Its cursor is in the box, which has a footer below it, or else below the last line. */
  function screenOf(name, more) {
    const lines = SCREENS.get(name);
    const footer = lines.findIndex((line) => line.startsWith(' workspace '));
    const cursor = footer < 0 ? { row: lines.length - 1, column: 0 } : { row: footer - 2, column: 3 };
    return { lines, cursor, isDim: () => false, takesPastes: true, ...more };
  }
  const stateOf = (name, more) => gemini.screen.readState(screenOf(name, more))?.state;

  test.each(
    Object.entries({
      done: 'idle',
      interrupted: 'idle',
      error: 'error',
      working: 'working',
      shell: 'blocked',
      question: 'blocked',
      model: 'blocked',
      rewind: undefined,
    }),
  )('%s is %s, with no title', (name, state) => expect(stateOf(name)).toBe(state));

  test('a title that says Working counts only for a while, if the screen shows it at rest', () => {
    const title = '✦  Working… (repo)';
    expect(gemini.screen.readState(screenOf('done', { title }))).toMatchObject({
      state: 'idle',
      afterMs: 3000,
    });
    expect(stateOf('working', { title })).toBe('working');
  });

  test.each(['✦  Working… (repo)', ''])(
    'a command that has been silent for a while is work, with the title %j',
    (title) => {
      const lines = SCREENS.get('working').map((line) =>
        line.replace(/^.*esc to cancel.*/, ' ! Shell awaiting input (Tab to focus)'),
      );
      expect(stateOf('working', { title, lines })).toBe('working');
    },
  );

  test('its Ready counts neither after an error, nor before it takes pastes or has its conversation', () => {
    const title = '◇  Ready (repo)';
    expect(stateOf('error', { title })).toBe('error');
    expect(stateOf('done', { title, takesPastes: false })).toBeUndefined();
    expect(stateOf('done', { title, progress: '3;0' })).toBeUndefined();
  });

  test.each(['shell', 'write', 'subagent', 'question', 'text', 'review', 'model', 'rewind'])(
    'an earlier prompt does not pass for the box in %s',
    (name) => expect(gemini.screen.findInputBox(screenOf(name))).toBeUndefined(),
  );

  test('its box is read, also while the window has no focus', () => {
    const boxOf = (...given) => gemini.screen.findInputBox(screenOf(...given));
    expect(boxOf('done')).toMatchObject({ text: [''], isShell: false });
    expect(boxOf('done', { cursor: { row: 99, column: 0 } })).toMatchObject({ text: [''] });
    expect(boxOf('draft', { cursor: { row: 99, column: 0 } }).text).toEqual(['one', '', 'three']);
    expect(boxOf('long-paste').text).toEqual(['[Pasted Text: 30 lines]']);
    expect(boxOf('shell-mode').isShell).toBe(true);
    expect(gemini.screen.readSign('jobs', screenOf('background')).text).toBe('1');
  });

  test.each([
    ['shell', { detail: ['touch a; echo "two words"'], isCut: false }, 'allow allow-always deny'],
    ['shell-long', { isCut: true }, 'allow allow-always deny'],
    ['write', { detail: ['1 a', '2 b'] }, 'allow allow-always unknown deny'],
    ['question', { above: ['Which colour?'], hasDraft: false }, 'choose choose text'],
    ['q-typed', { hasDraft: true }, 'choose choose text'],
    ['multi', { isCut: true, firstShown: 0 }, 'choose choose choose'],
    ['text', { above: ['Name?'], hasDraft: false }, 'text'],
    ['review', { kind: 'question' }, 'choose deny'],
  ])('the dialog in %s', (name, expected, effects) => {
    const dialog = gemini.screen.readDialog(screenOf(name));
    expect(dialog).toMatchObject(expected);
    expect(dialog.options.map(({ effect }) => effect).join(' ')).toBe(effects);
  });

  test('the last option in view is no text field, though the hint of the question before has stayed', () => {
    const lines = SCREENS.get('multi').map((line) => line.replace('Enter to select', 'Enter to submit'));
    expect(lines).not.toEqual(SCREENS.get('multi'));
    expect(gemini.screen.readDialog(screenOf('multi', { lines })).hasDraft).toBe(false);
  });

  test.each(['shell', 'question'])('a scrollbar beside the dialog in %s changes nothing', (name) => {
    const lines = SCREENS.get(name).map((line) => line.replace(/│$/, '│█'));
    const { options, above } = gemini.screen.readDialog(screenOf(name));
    expect(gemini.screen.readDialog(screenOf(name, { lines }))).toMatchObject({ options, above });
  });
});

describe('its transcript', () => {
  let count = 0;
  const SET = { $set: { lastUpdated: '' } };
  const message = (type, content, more) => {
    count += 1;
    return { id: `m-${count}`, timestamp: new Date(count * 1000).toISOString(), type, content, ...more };
  };
  const user = (text, more) => message('user', [{ text }], more);
  const words = (text) =>
    message('gemini', text, { model: 'flash', tokens: { input: 9, cached: 2, output: 1 } });
  const each = (...messages) => messages.flatMap((one) => [one, SET]);

  function write(lines, box = sandbox()) {
    box.write('home/tmp/repo/.project_root', box.path('repo'));
    const text = [{ sessionId: ID, projectHash: '' }, ...lines].map((line) => `${JSON.stringify(line)}\n`);
    return box.write('home/tmp/repo/chats/session-2027-01-01T00-00-11111111.jsonl', text.join(''));
  }
  function turnsOf(lines) {
    const log = new TurnLog();
    for (const item of new TranscriptReader(gemini, write(lines)).newItems()) log.add(item);
    return log.turns.map(({ prompts, end, answer, error }) => [prompts[0]?.text, end, error ?? answer]);
  }
  const shownOf = (lines) =>
    [...new HistoryReader().newItems({ adapter: 'gemini', id: ID }, write(lines))].flatMap(
      ({ text }) => text ?? [],
    );

  test('says each thing once, and a compaction in the middle of a turn begins no other', () => {
    const [prompt, remark] = [user('go'), words('I will.')];
    const calling = (status) => ({ ...remark, toolCalls: [{ id: 'c', name: 'glob', args: {}, status }] });
    const compaction = [{ $set: { sessionId: ID } }, user('summary'), user('go'), { $patch: {} }, SET];
    const lines = [...each(prompt, remark), calling('scheduled')];
    expect(turnsOf(lines)).toEqual([['go', null, 'I will.']]);
    const result = message('user', [{ functionResponse: {} }]);
    lines.push(calling('success'), ...compaction, ...each(result, words('Done.')));
    expect(turnsOf(lines)).toEqual([['go', 'done', 'Done.']]);
    expect(shownOf(lines)).toEqual(['go', 'I will.', 'glob {}', 'Done.']);
  });

  test('a hook may refuse a prompt, stop a turn, or have it go on', () => {
    const blocked = () => message('warning', 'Agent execution blocked: no');
    expect(turnsOf(each(blocked()))).toEqual([[undefined, 'refused', 'Agent execution blocked: no']]);
    const stopped = each(user('go'), message('info', 'Agent execution stopped: no'));
    expect(turnsOf(stopped)).toEqual([['go', 'done', 'Agent execution stopped: no']]);
    const lines = each(
      user('go'),
      words('One.'),
      blocked(),
      user('no', { displayContent: [{ text: 'go' }] }),
    );
    expect(turnsOf(lines)[0]).toEqual(['go', null, 'One.']);
    expect(turnsOf([...lines, ...each(words('Two.'))])[0]).toEqual(['go', 'done', 'One.\n\nTwo.']);
  });

  test('shows a turn that it took back itself, but none that a person has rewound', () => {
    const [failed, rewound] = [user('failed'), user('rewound')];
    const lines = [
      ...each(failed, { $rewindTo: failed.id }, rewound, words('gone')),
      { $rewindTo: rewound.id },
    ];
    expect(shownOf(lines)).toEqual(['failed']);
    expect(gemini.isResumable(write(lines))).toBe(false);
    expect(gemini.isResumable(write([...lines, user('kept')]))).toBe(true);
  });

  test('a message or a count in an unknown form is no empty one', () => {
    expect(() => turnsOf([message('gemini', 7)])).toThrow(/not in a format/);
    expect(gemini.usage.readLine({ ...words('a'), tokens: null })).toEqual({ type: 'malformed' });
    expect(gemini.usage.readLine(words('a')).tokens).toEqual({ input: 7, cached: 2, output: 1 });
  });

  test.each([
    ['a+', [ID]],
    ['a', []],
    ['r', []],
  ])('a process that has it open as %s has the conversations %j', (flags, ids) => {
    const fd = fs.openSync(write([]), flags);
    const open = gemini.conversationsOf({ pid: process.pid });
    fs.closeSync(fd);
    expect(open.map(({ id }) => id)).toEqual(ids);
  });

  test('it moves with its workspace, and so do its subagents', () => {
    const box = sandbox();
    const transcript = write(each(user('go')), box);
    box.write(`${dirname(transcript)}/${ID}/helper.jsonl`, '');
    const [home, cwd] = [box.path('home'), dirname(box.write('Other_Place/file', ''))];
    gemini.bringConversation({ id: ID, home, cwd: box.path('repo') }, transcript, cwd);
    const [main, ...helpers] = gemini.usage.filesOf(home, ID, [transcript], 0);
    expect(main).toMatch(/\/tmp\/other-place-\w+\/chats\//);
    expect([box.read(`${dirname(main)}/../.project_root`), helpers.length]).toEqual([cwd, 1]);
  });

  test('what a resume would undo keeps it awake', () => {
    const box = sandbox();
    const launch = { transcripts: [write(each(user('go')), box)], launchedAtMs: 0 };
    const submit = (sessionId) =>
      box.write(
        'home/tmp/repo/logs.json',
        JSON.stringify([{ sessionId, timestamp: '2027', message: '/model set x' }]),
      );
    submit('another');
    expect(gemini.heldInMemory(launch)).toEqual([]);
    submit(ID);
    expect(gemini.heldInMemory({ ...launch, hasOtherMode: true }).join()).toMatch(/approval mode.*\/model/);
    box.write('home/tmp/repo/logs.json', '[{');
    expect(() => gemini.heldInMemory(launch)).toThrow(/damaged/);
  });
});

test.each([
  ['{"error":{"code":400,"message":"timeout is no field"}}', undefined],
  ['{"error":{"message":"{\\"error\\":{\\"code\\": 503}}"}}', { kind: 'error' }],
  ['exception TypeError: fetch failed sending request', { kind: 'error' }],
  ['You have exhausted your daily quota on this model.', { kind: 'limit', resetsAtMs: null }],
  ['Your quota will reset after 1h2m3s.', { kind: 'limit', resetsAtMs: 3_724_000 }],
  ['Quota exceeded, limit: 0. Please retry in 400s', undefined],
])('the fault in %s', (text, fault) => expect(faultOf(`[API Error: ${text}]`, 1000)).toEqual(fault));

test('a resume drops what would begin another conversation, and is held where it cannot follow', () => {
  const past = { conversation: { id: ID, transcript: null }, isResumed: true, resumeWords: ['--resume', ID] };
  const relaunch = (args, changed = []) => gemini.relaunch({ ...past, changed }, { args });
  expect(relaunch(['-y', '--session-id', ID])).toEqual({ added: ['--resume', ID], dropped: [1, 2] });
  expect(() => relaunch(['--session-id', 'other'], ['beginning'])).toThrow(/put the old/);
  expect(() => relaunch(['--worktree'])).toThrow(/cannot go back/);
});

test('trust keeps the comments and the entries of its file, and leaves a damaged one alone', async () => {
  const text = await gemini.trust.add('// mine\n{"/a": "DO_NOT_TRUST"}', '/a/b');
  expect(text).toMatch(/^\/\/ mine\n\{\s*"\/a": "DO_NOT_TRUST",\s*"\/a\/b": "TRUST_FOLDER"/);
  expect(await gemini.trust.add(text, '/a/b')).toBe(text);
  await expect(gemini.trust.add(text, '/a')).rejects.toThrow('not as trusted');
  for (const damaged of ['{', '[]', '{"/a": true}'])
    await expect(gemini.trust.add(damaged, '/b')).rejects.toThrow(SyntaxError);
});
