// A prompt is `done` only if its program took it and ended its turn, and leaves nothing in the input box.
import { describe, expect, test } from 'vitest';
import { until } from '../support/processes.js';
import { PROGRAMS } from './support/rig.js';
import { addHooks, blocked, done, failed, launched, NEVER, saying } from './support/turns.js';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const TALL = Array.from({ length: 60 }, (_, index) => `line ${index}`).join('\n');

describe.each(PROGRAMS)('%s', (program) => {
  test('what looks like a command, a skill or an image is delivered or fails, and nothing is left behind', async () => {
    const box = await launched(program, {
      isSupervised: true,
      setUp(box) {
        const skill = '---\nname: tidy\ndescription: Tidies up\n---\nMARK-skill\n';
        for (const folder of ['.claude', '.agents']) box.write(`repo/${folder}/skills/tidy/SKILL.md`, skill);
        box.write('repo/shot.png', Buffer.from(PIXEL, 'base64'));
      },
    });
    for (const text of ['/health answers with 500', '/health']) {
      const result = await box.ask(text);
      expect(result).toMatchObject(
        box.prompts().includes(text) ? done(`echo ${text}`) : failed('failed', '/health'),
      );
      await box.expectReady();
    }
    const image = box.path('repo/shot.png');
    for (const text of [image, `what is in ${image}`, program === 'claude' ? '/tidy' : 'use $tidy']) {
      const count = box.prompts().length;
      expect(await box.ask(text), text).toMatchObject(done(saying('echo')));
      expect(box.prompts()).toHaveLength(count + 1);
    }
    expect(await box.ask('RECALL')).toMatchObject(done('recalled [MARK-skill]'));
    await box.told('done', 'recalled [MARK-skill]');

    // Claude Code gives up at once only if it is told to wait long, and Codex only if it is not.
    const limited = await box.ask(program === 'claude' ? 'STATUS 429 3600' : 'STATUS 429');
    expect(limited).toMatchObject(failed('failed', '429'));
    expect((await box.agent()).lastTurn).toMatchObject({ promptId: limited.promptId, outcome: 'failed' });
    await box.told('failed', '429');
    await box.expectReady();
    expect(await box.outcome(limited.promptId)).toMatchObject(failed('failed', '429'));
    expect(await box.ask(`DROP ${program}`)).toMatchObject(done(`echo DROP ${program}`));
  });

  test('hooks that refuse a prompt, hold it up, or keep its turn going', async () => {
    const box = await launched(program, {
      setUp: (box) =>
        addHooks(box, {
          UserPromptSubmit: `case $(cat) in
            *SECRET*) echo no secrets here >&2; exit 2;;
            *slowly*) touch began; until [ -e go ]; do sleep 0.05; done;;
          esac`,
          Stop: 'if [ -e unfinished ]; then rm unfinished; echo finish it >&2; exit 2; fi',
        }),
    });
    for (const text of ['my SECRET', `${TALL}\nmy SECRET`]) {
      expect(await box.ask(text)).toMatchObject(failed('failed', 'no secrets here'));
      await box.expectReady();
    }

    const slow = box.startAsking('slowly');
    await until(() => box.read('repo/began') === '');
    expect(await box.prompt('pine', 'too soon', '--timeout', '3s')).toMatchObject({
      code: 'timeout',
      typed: false,
    });
    box.write('repo/go', '');
    expect(await slow.result()).toMatchObject(done('echo slowly'));
    expect(box.prompts()).toEqual(['next', 'next', 'slowly']);

    box.write('repo/unfinished', '');
    const result = await box.ask('SAY nearly');
    expect(box.read('repo/unfinished')).toBeUndefined();
    const { entries } = await box.ok(['transcript', 'pine']);
    const said = entries.filter(({ role }) => role === 'assistant').map(({ text }) => text);
    expect(said.at(-2)).toBe('nearly');
    expect(result).toMatchObject(done(saying(said.at(-1))));
  });

  test("what a person types during a turn neither takes a prompt's answer nor is cleared", async () => {
    const box = await launched(program, { isSupervised: true });
    const hold = `HOLD ${box.path('go')}`;
    const first = await box.begin(hold);
    const queued = await box.enqueue('from the queue');
    await box.draft('from a person');
    await box.press(program === 'codex' ? 'tab' : 'enter');
    await box.shows(/queued/i);
    box.write('go', '');
    expect(await box.outcome(queued)).toMatchObject(done('echo from the queue'));
    expect(await box.outcome(first)).toMatchObject(done(`echo ${hold}`));
    expect(box.prompts()).toEqual([hold, 'from a person', 'from the queue']);

    await box.draft('half a thought');
    const held = await box.enqueue('after the draft');
    expect(await box.outcome(held)).toMatchObject({ ...blocked('draft'), typed: false });
    expect(await box.agent()).toMatchObject({ state: 'blocked', queue: { waiting: 1 } });
    expect((await box.run(['doctor'])).stdout).toContain('unsent text');
    await box.told('blocked', 'unsent text');
    await box.press('enter');
    await box.untilPrompted('after the draft');
    expect(box.prompts().slice(3)).toEqual(['half a thought', 'after the draft']);
  });
});

test('claude: an interrupted command or retry, an answer in two parts, an unknown screen and a long title', async () => {
  const box = await launched('claude', {
    setUp(box) {
      box.write('repo/.claude/commands/release.md', NEVER);
      box.write('repo/.claude/commands/greet.md', 'SAY hello $ARGUMENTS');
    },
  });
  expect(await box.ask('/greet Ada')).toMatchObject(done('hello Ada'));
  const release = await box.begin('/release');
  await box.press('escape');
  expect(await box.outcome(release)).toMatchObject(failed('interrupted'));
  await box.expectReady();

  const retried = await box.begin('STATUS 500');
  await box.shows(/retrying/i);
  await box.press('escape');
  expect(await box.outcome(retried)).toMatchObject(failed('interrupted'));
  expect((await box.agent()).lastTurn).toMatchObject({ promptId: retried, outcome: 'interrupted' });
  await box.expectReady();

  const whole = 'the first half, and the second half';
  expect(await box.ask('SHORT')).toMatchObject(done(whole));
  expect((await box.run(['transcript', 'pine', '--last'])).stdout).toBe(`${whole}\n`);

  await box.press('ctrl-o');
  await box.shows(/Showing detailed transcript/);
  const unrecognised = await box.ask('unseen');
  expect(unrecognised).toMatchObject({ ...blocked('screen'), typed: false });
  expect(unrecognised.activity.dialog).toBeUndefined();
  await box.press('ctrl-o');
  await box.reach('pine', 'done');

  expect(await box.ask(`/rename ${'n'.repeat(80)}`)).toMatchObject(done(null));
  await box.expectReady(TALL);
  for (const columns of [40, 200]) {
    await box.resize(columns, 24);
    await box.expectReady(`${'word '.repeat(140)}end`);
  }
});

test('codex: a plan is the answer', async () => {
  const box = await launched('codex');
  await box.press('shift-tab');
  await box.shows(/Plan mode/);
  const { promptId } = await box.ask('SAY <proposed_plan>\n# Plan\n1. Mend the roof\n</proposed_plan>');
  const plan = saying('# Plan\n1. Mend the roof');
  const activity = await box.reach('pine', 'blocked');
  expect(activity.dialog.request).toContain('Implement this plan?');
  expect(await box.respond({ activity }, '--option', '3')).toMatchObject({ status: 'answered' });
  expect(await box.outcome(promptId)).toMatchObject(done(plan));
  expect((await box.ok(['transcript', 'pine'])).entries.at(-1)).toMatchObject({
    role: 'assistant',
    text: plan,
  });
  expect((await box.ok(['transcript', 'pine', '--last'])).answer).toEqual(plan);
  await box.expectReady();
});
