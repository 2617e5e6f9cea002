import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { editJson, failure } from '../support/scenes.js';
import { flagsOf, PROGRAMS, REAL, rig } from './support/rig.js';

const MANUAL = ['--permission-mode', 'manual'];
const ID = '00000000-0000-4000-8000-00000000000';
const EDITS = ['--permission-mode', 'acceptEdits'];
const AGENTS = ['--agents', '{"poet":{"description":"d","prompt":"RULE-rhyme"}}', ...MANUAL];

/** What a spec's arguments were, and what they become. The stand-in plays the first two of each program. */
const CHANGES = {
  claude: [
    [EDITS, MANUAL],
    [['--model', 'haiku', ...MANUAL], MANUAL],
    [['--dangerously-skip-permissions'], []],
    [
      ['--settings', '{"model":"haiku","permissions":{"defaultMode":"acceptEdits"}}'],
      ['--settings', '{"permissions":{"defaultMode":"default"}}'],
    ],
    [['--add-dir', '../outside', ...EDITS], EDITS],
    [['--allowedTools', 'Bash(touch *)', ...MANUAL], MANUAL],
    [['--append-system-prompt', 'RULE-old', '--effort', 'low', '--tools', 'Bash', ...MANUAL], MANUAL],
    [MANUAL, ['--system-prompt', 'RULE-new', '--model', 'haiku', '--disallowedTools', 'Write', ...MANUAL]],
  ],
  codex: [
    [['--dangerously-bypass-approvals-and-sandbox'], []],
    [['--model', 'some-model'], []],
    [
      ['--sandbox', 'danger-full-access'],
      ['--sandbox', 'read-only'],
    ],
    [['--add-dir', '../outside'], []],
    [['--profile', 'loose'], []],
    [['--ask-for-approval', 'never', '-c', 'model_reasoning_effort="low"', '--search'], []],
    [[], ['--dangerously-bypass-approvals-and-sandbox']],
  ],
};

/** What the program would keep, whatever it is told. */
const KEPT = {
  claude: [
    [EDITS, [], /permission mode/],
    [['--worktree'], [], /the worktree/],
    [['--session-id', `${ID}1`], ['--session-id', `${ID}2`], /the id/],
    [['--agent', 'poet', ...AGENTS], AGENTS, /the agent/],
  ],
  codex: [[['-c', 'developer_instructions="RULE-old"'], [], /instructions/]],
};

/** Ways to give arguments that tenure does not find among the spec's own, or that choose the conversation. */
const FORMS = {
  'a variable that only the shell reads': (box, program, args) =>
    box.declareInRepo('pine', `command "${program} \${FLAGS:-}"`, `env { FLAGS "${args.join(' ')}" }`),
  'a wrapper script': (box, program, args) => {
    box.write('bin/wrapper', `#!/bin/sh\nexec ${program} ${args.join(' ')} "$@"\n`, 0o755);
    box.declareInRepo('pine', 'argv "wrapper"', `adapter "${program}"`);
  },
  "the spec's own resume": (box, program, args) =>
    box.runWith('pine', [...(program === 'claude' ? ['--continue'] : ['resume', '--last']), ...args]),
};

async function conversing(program, args) {
  const box = await rig(program);
  await box.trustRepo();
  fs.mkdirSync(box.path('outside'));
  if (args.includes('--add-dir')) await box.trustRepo('outside');
  // Claude Code bypasses permissions for root only in a sandbox, and asks once whether it may.
  box.env.IS_SANDBOX = '1';
  box.write('home/.codex/loose.config.toml', 'model = "some-model"\nsandbox_mode = "danger-full-access"\n');
  if (REAL) editJson(box.path('home/.claude/settings.json'), { skipDangerousModePermissionPrompt: true });
  box.runWith('pine', args);
  await box.upOnce();
  await box.answer('pine', 'MARK-kept');
  return box;
}

/** What the model is asked with, and what becomes of its commands. */
async function behaviour(box) {
  const seen = { request: JSON.parse(await box.answer('pine', 'SETTINGS')) };
  for (const prompt of ['ASK touch inside', 'RUN touch ../outside/file']) {
    const file = box.path('repo', prompt.split(' ').at(-1));
    const { status } = await box.prompt('pine', prompt, '--wait');
    seen[prompt] = [status, fs.existsSync(file)];
    fs.rmSync(file, { force: true });
    if (status === 'blocked') await box.deny('pine');
  }
  return seen;
}

/** Leaves the conversation as the last release stored it. */
async function forgetArguments(box) {
  await box.ok(['down', '--catalog', box.catalog]);
  editJson(box.hostPath('conversations/pine/agent/conversation.json'), { terms: undefined });
}

if (REAL)
  test('a conversation with no record of its arguments is held if it has an agent that the spec lacks', async () => {
    const box = await conversing('claude', ['--agent', 'poet', ...AGENTS]);
    await forgetArguments(box);
    box.runWith('pine', AGENTS);
    expect((await box.json(['restart', 'pine'])).message).toContain('the agent that its conversation had');
    box.runWith('pine', ['--agent', 'poet', ...AGENTS]);
    await box.ok(['restart', 'pine']);
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-kept]');
  });

if (REAL)
  test("a sandbox that is put back in the workspace's settings holds a resumed Codex", async () => {
    const box = await conversing('codex', []);
    const idOf = async () => (await box.ok(['transcript', 'pine'])).conversationId;
    const [fresh, id] = [await behaviour(box), await idOf()];
    await box.ok(['restart', 'pine']);
    expect([await behaviour(box), await idOf()]).toEqual([fresh, id]);

    box.write('repo/.codex/config.toml', 'sandbox_mode = "danger-full-access"\n');
    await box.ok(['restart', 'pine']);
    expect(await behaviour(box)).not.toEqual(fresh);
    box.write('repo/.codex/config.toml', '');
    await box.ok(['restart', 'pine']);
    expect(await behaviour(box)).toEqual(fresh);
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-kept]');
  });

test('a spec that resumes one Codex conversation by its id is held once its arguments change', async () => {
  const [[loose]] = CHANGES.codex;
  const box = await conversing('codex', loose);
  const old = await behaviour(box);
  const resume = ['resume', (await box.ok(['transcript', 'pine'])).conversationId];
  box.runWith('pine', [...resume, ...loose]);
  await box.ok(['restart', 'pine']);
  expect(await behaviour(box)).toEqual(old);

  box.runWith('pine', resume);
  expect((await box.json(['restart', 'pine'])).message).toMatch(/^Nothing was stopped.*take "resume /);
  box.runWith('pine', []);
  await box.ok(['restart', 'pine']);
  expect(await behaviour(box)).not.toEqual(old);
  expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-kept]');
});

describe.each(PROGRAMS)('%s', (program) => {
  test.each(CHANGES[program].slice(0, REAL ? undefined : 2))(
    'after %j has become %j, the conversation goes on as a new one would begin',
    async (before, after) => {
      const box = await conversing(program, before);
      const old = await behaviour(box);
      box.runWith('pine', after);
      await box.ok(['restart', '--drifted']);
      const resumed = await behaviour(box);
      await box.ok(['restart', 'pine']);
      expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-kept]');
      const resumedAgain = await behaviour(box);
      await box.ok(['restart', 'pine', '--fresh']);
      const fresh = await behaviour(box);
      expect(old).not.toEqual(fresh);
      expect([resumed, resumedAgain]).toEqual([fresh, fresh]);
    },
  );

  if (REAL)
    test.each(Object.keys(FORMS))('settings that %s no longer gives are gone', async (form) => {
      const [before, after] = [
        [...CHANGES[program][0][0], '--model', program === 'claude' ? 'haiku' : 'some-model'],
        CHANGES[program][0][1],
      ];
      const box = await conversing(program, after);
      const fresh = await behaviour(box);
      FORMS[form](box, program, before);
      await box.ok(['restart', 'pine']);
      expect(await behaviour(box)).not.toEqual(fresh);
      FORMS[form](box, program, after);
      await box.ok(['restart', 'pine']);
      await box.reach('pine', 'idle');
      await box.ok(['restart', 'pine']);
      expect(await behaviour(box)).toEqual(fresh);
      expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-kept]');
    });

  if (REAL)
    test('a command that changes its folder first resumes in that folder', async () => {
      const box = await rig(program);
      box.write('repo/sub/file', '');
      await box.trustRepo();
      await box.trustRepo('repo/sub');
      box.declareInRepo('pine', `command "cd sub && ${[program, ...flagsOf(program)].join(' ')}"`);
      await box.upOnce();
      await box.answer('pine', 'MARK-kept');
      await box.ok(['restart', 'pine']);
      await box.answer('pine', "RUN sh -c 'touch here'");
      expect([box.read('repo/sub/here'), box.read('repo/here')]).toEqual(['', undefined]);
      expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-kept]');
    });

  test.each(KEPT[program])(
    'after %j has become %j, it is held until the spec is as before',
    async (before, after, what) => {
      const box = await conversing(program, before);
      await box.ok(['down', '--catalog', box.catalog]);
      box.runWith('pine', after);
      expect(await box.json(['restart', 'pine'])).toMatchObject({
        ...failure('not-running'),
        message: expect.stringMatching(what),
      });
      box.runWith('pine', before);
      await box.ok(['restart', 'pine']);
      expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-kept]');
    },
  );

  if (REAL)
    test('a conversation with no record of its arguments is not held, and keeps none of them', async () => {
      const [[loose], [model]] = CHANGES[program];
      const box = await conversing(program, [...model, ...loose]);
      const old = await behaviour(box);
      await forgetArguments(box);
      box.runWith('pine', []);
      await box.upOnce();
      await box.reach('pine', 'idle');
      await box.ok(['restart', 'pine']);
      expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-kept]');
      const resumed = await behaviour(box);
      box.runWith('pine', program === 'claude' ? MANUAL : []);
      await box.ok(['restart', 'pine', '--fresh']);
      const fresh = await behaviour(box);
      expect(old).not.toEqual(fresh);
      expect(resumed).toEqual(fresh);
    });

  test('changes with no turn between them lose nothing, and the transcript stays whole', async () => {
    const box = await conversing(program, []);
    for (const args of [
      ['--model', 'one'],
      ['--model', 'two'],
      ['--model', 'two'],
    ]) {
      box.runWith('pine', args);
      await box.ok(['restart', 'pine']);
      await box.reach('pine', 'idle');
    }
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-kept]');
    const { entries } = await box.ok(['transcript', 'pine']);
    expect(entries.flatMap(({ role, text }) => (role === 'user' ? text : []))).toEqual([
      'MARK-kept',
      'RECALL',
    ]);
  });

  test('--worktree resumes in the same folder, and a new conversation gets another', async () => {
    const box = await conversing(program, [...(program === 'claude' ? MANUAL : []), '--worktree']);
    const folder = async (name) => {
      await box.answer('pine', `RUN sh -c 'pwd > ${name}'`);
      return (await box.sh(`find . -name ${name} -exec cat {} +`)).trim();
    };
    const first = await folder('where-1');
    expect(first).toContain('worktrees/');
    const worktrees = await box.sh('git -C repo worktree list');
    for (const name of ['where-2', 'where-3']) {
      await box.ok(['restart', 'pine']);
      expect(await folder(name)).toBe(first);
    }
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-kept]');
    expect((await box.sh('git -C repo worktree list')).split('\n')).toHaveLength(
      worktrees.split('\n').length,
    );
    await box.ok(['restart', 'pine', '--fresh']);
    expect(await folder('where-4')).not.toBe(first);
  });
});
