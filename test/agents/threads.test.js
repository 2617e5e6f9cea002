import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { applyKinds, audit } from '../operations/gc/support.js';
import { until } from '../support/processes.js';
import { editText } from '../support/scenes.js';
import { running } from './support/rig.js';

/** The agent pine, with what a person at its terminal does. */
async function atTerminal(program) {
  const box = await running(program);
  const screen = async () => (await box.run(['peek', 'pine'])).stdout;
  const untilShown = (pattern) =>
    until(async () => pattern.test(await screen()), `the screen to show ${pattern}`);
  const press = async (key, pattern) => {
    await box.ok(['send', 'pine', '--key', key]);
    await untilShown(pattern);
  };
  const type = async (text, pattern) => {
    await box.ok(['send', 'pine', '--paste', text]);
    await untilShown(new RegExp(`^[›❯]\\s${text}`, 'm'));
    await press('enter', pattern);
  };
  /** A dialog ignores the keys that come just after it has opened. */
  const choose = (key, pattern) =>
    until(async () => {
      await box.ok(['send', 'pine', '--key', key]);
      for (const endMs = Date.now() + 10_000; Date.now() < endMs;)
        if (pattern.test(await screen())) return true;
    }, `the dialog to take ${key}`);
  const transcript = () => box.ok(['transcript', 'pine']);
  return Object.assign(box, {
    untilShown,
    press,
    type,
    choose,
    transcript,
    async say(...prompts) {
      for (const prompt of prompts) await box.answer('pine', prompt);
    },
    marks: async () => marksIn((await transcript()).entries),
    untilIn: (isWanted) => until(async () => isWanted(await transcript()), 'the conversation to move'),
    async recallAfterRestart() {
      await box.ok(['restart', 'pine']);
      return box.answer('pine', 'RECALL');
    },
  });
}

const marksIn = (entries) =>
  entries.flatMap(({ role, text }) => (role === 'user' && /^MARK-(\w+)$/.exec(text)?.[1]) || []);

describe('codex', () => {
  const EMPTY_BOX = /^› Ask Codex/m;
  const storedFiles = (box) =>
    fs
      .readdirSync(box.path('home/.codex'), { recursive: true })
      .filter((path) => /rollout-.*\.jsonl(\.zst)?$/.test(path));

  async function rewind(box) {
    const { path } = await box.transcript();
    await box.press('escape', /esc again/);
    await box.press('escape', /↵ rewind/);
    await box.press('enter', /reverted to this point[^›]*› MARK[^›•]*$/);
    await box.ok(['send', 'pine', '\x15']);
    await box.untilShown(EMPTY_BOX);
    await box.untilIn((now) => now.path !== path);
  }

  /** `/fork` and `/new` ask where to work. */
  async function leaveBy(box, command) {
    const { conversationId } = await box.transcript();
    await box.type(command, /Use current Git worktree/);
    await box.choose('enter', EMPTY_BOX);
    await box.untilIn((now) => now.conversationId !== conversationId);
  }

  async function reclaim(box, id) {
    await box.ok(['agent', 'retire', 'pine', '--unpublish']);
    return box.json([...applyKinds('conversation'), '--only', id]);
  }

  test('a side chat is never the conversation that is resumed, and goes with it', async () => {
    const box = await atTerminal('codex');
    await box.say('MARK-main');
    const { conversationId } = await box.transcript();
    await box.type('/side', /Side from main/);
    await box.ok(['send', 'pine', '\x1f']);
    await box.untilShown(/for side/);
    expect(await box.recallAfterRestart()).toBe('recalled [MARK-main]');

    await box.type('/side', /Side from main/);
    await box.type('MARK-side', /echo MARK-side/);
    await box.reach('pine', 'done');
    expect(await box.marks()).toEqual(['main']);
    expect(await box.recallAfterRestart()).toBe('recalled [MARK-main]');

    expect(storedFiles(box)).toHaveLength(3);
    expect((await reclaim(box, conversationId)).removed).toHaveLength(1);
    expect(storedFiles(box)).toEqual([]);
  });

  test('rewinds are followed through a restart, a fork for new settings and gc', async () => {
    const box = await atTerminal('codex');
    const follower = box.start(['transcript', 'pine', '-f', '--json']);
    const followed = () =>
      marksIn(
        follower.stdout
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line)),
      );
    await box.say('MARK-one', 'MARK-two');
    await until(() => followed().includes('two'));
    await rewind(box);
    expect(await box.marks()).toEqual(['one']);
    await box.say('MARK-three', 'MARK-four');
    await until(() => followed().includes('four'));
    await rewind(box);
    expect(await box.recallAfterRestart()).toBe('recalled [MARK-one MARK-three]');
    const { path } = await box.transcript();
    expect(box.keptTranscripts('pine').map((kept) => fs.statSync(kept).ino)).toEqual([fs.statSync(path).ino]);

    box.runWith('pine', ['--sandbox', 'read-only']);
    expect(await box.recallAfterRestart()).toBe('recalled [MARK-one MARK-three]');
    await box.say('MARK-five');
    expect(await box.marks()).toEqual(['one', 'three', 'five']);
    await until(() => followed().includes('five'));
    expect(followed()).toEqual(['one', 'two', 'three', 'four', 'five']);

    expect(storedFiles(box)).toHaveLength(4);
    expect((await reclaim(box, (await box.transcript()).conversationId)).removed).toHaveLength(1);
    expect(storedFiles(box)).toEqual([]);
  });

  test('/new, /resume and /fork are followed before any prompt, and a fork keeps its parent from gc', async () => {
    const box = await atTerminal('codex');
    await box.say('MARK-one');
    const { conversationId: first, path } = await box.transcript();
    const resumeFirst = async () => {
      await box.type(`/resume ${first}`, /echo MARK-one[^›]*› Ask Codex/);
      await box.untilIn((now) => now.conversationId === first);
    };
    await leaveBy(box, '/new');
    await box.say('MARK-new');
    await resumeFirst();
    await leaveBy(box, '/fork');
    expect(await box.recallAfterRestart()).toBe('recalled [MARK-one]');

    const { conversationId: fork } = await box.transcript();
    await resumeFirst();
    await box.ok(['agent', 'retire', 'pine', '--unpublish']);
    expect((await audit(box, '--kind', 'conversation')).at(path)).toMatch(`${fork} is a fork of it`);
  });

  test('a conversation that Codex has compressed or archived is read and resumed', async () => {
    const box = await atTerminal('codex');
    await box.say('MARK-one', 'MARK-two');
    await rewind(box);
    await box.say('MARK-three');
    const { conversationId } = await box.transcript();
    await box.ok(['agent', 'suspend', 'pine']);
    await box.upOnce();
    await box.untilRow('dev3.pine', 'absent');

    const old = storedFiles(box);
    for (const path of old) fs.utimesSync(box.path('home/.codex', path), 1e9, 1e9);
    editText(
      box.path('home/.codex/config.toml'),
      'features = {',
      'features = { local_thread_store_compression = true,',
    );
    await box.init('oak');
    await box.upOnce();
    await until(() => !storedFiles(box).some((path) => old.includes(path)), 'Codex to compress them');
    expect((await box.transcript()).path).toMatch(/\.jsonl\.zst$/);
    expect(await box.marks()).toEqual(['one', 'three']);

    await box.sh(`codex archive ${conversationId}`);
    expect((await box.transcript()).path).toContain('/archived_sessions/');
    expect(await box.marks()).toEqual(['one', 'three']);
    await box.ok(['agent', 'resume', 'pine']);
    await box.upOnce();
    await box.untilShown(/Unarchive and resume/);
    await box.choose('enter', EMPTY_BOX);
    await box.reach('pine', 'idle');
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-one MARK-three]');
  });
});

test('claude: a rewind, /branch, /compact and /resume are followed', async () => {
  const box = await atTerminal('claude');
  await box.say('MARK-one', 'MARK-two');
  const { conversationId: first } = await box.transcript();
  await box.type('/rewind', /❯ \(current\)/);
  await box.choose('up', /^ +❯ MARK-two/m);
  await box.choose('enter', /Restore conversation/);
  await box.choose('enter', /─\n❯\sMARK-two/);
  await box.ok(['send', 'pine', '\x15']);
  await box.untilShown(/─\n❯\s*\n─/);
  await box.say('MARK-three');
  expect(await box.marks()).toEqual(['one', 'three']);

  await box.type('/branch', /Branched/);
  await box.untilIn((now) => now.conversationId !== first);
  expect(await box.recallAfterRestart()).toBe('recalled [MARK-one MARK-three]');
  await box.type('/compact', /Compacted/);
  await box.say('MARK-four');
  expect(await box.marks()).toEqual(['one', 'three', 'four']);

  await box.type(`/resume ${first}`, /echo MARK-three[^●]*$/);
  await box.untilIn((now) => now.conversationId === first);
  expect(await box.recallAfterRestart()).toBe('recalled [MARK-one MARK-three]');
});
