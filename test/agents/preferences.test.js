// Turns under the settings and terminals that people have.
import { describe, expect, test } from 'vitest';
import { until } from '../support/processes.js';
import { declarePi } from './support/pi.js';
import { PROGRAMS, rig } from './support/rig.js';
import script from './support/script.cjs';
import {
  addConfig,
  addSettings,
  blocked,
  done,
  failed,
  launched,
  NEVER,
  saying,
  withTurns,
} from './support/turns.js';

const TALL = Array.from({ length: 30 }, (_, index) => `line ${index}`).join('\n');

describe.each(PROGRAMS)('%s', (program) => {
  test('in Vim mode, without colour, with a status line, and on a small terminal', async () => {
    const box = await launched(program, {
      nodes: ['env { NO_COLOR "1" }'],
      setUp(box) {
        const command = 'echo ──────── mine; echo "❯ 1. esc to interrupt"';
        addSettings(box, { editorMode: 'vim', statusLine: { type: 'command', command } });
        addConfig(box, 'tui.vim_mode_default = true');
      },
    });
    await box.expectReady();
    await box.begin(NEVER);
    expect(await box.interrupt()).toMatchObject({ status: 'interrupted', hasDraft: false });
    // That has left it in normal mode, where these letters are commands.
    await box.expectReady('dd is text');

    await box.resize(40, 12);
    await box.expectReady(TALL);
    expect(await box.ask('/health answers with 500')).toMatchObject(failed('failed', '/health'));
    for (const [words, result] of [
      [['deny', '--reason', 'not now'], done(saying('not now'))],
      [['allow'], done(script.AFTER_COMMAND)],
    ]) {
      const asked = await box.ask('ASK touch x');
      expect(asked).toMatchObject(blocked('permission'));
      expect([asked.activity.dialog.request, box.read('repo/x')]).toEqual([saying('touch x'), undefined]);
      expect(await box.respond(asked, ...words, '--wait')).toMatchObject(result);
    }
    expect(box.read('repo/x')).toBe('');
  });

  test('where Enter makes a new line, a prompt fails with the cause and is cleared', async () => {
    const box = await launched(program, {
      setUp(box) {
        const bindings = { enter: 'chat:newline', 'ctrl+s': 'chat:submit' };
        box.write(
          'home/.claude/keybindings.json',
          JSON.stringify({ bindings: [{ context: 'Chat', bindings }] }),
        );
        addConfig(box, 'tui.keymap = { composer.submit = "ctrl-j", editor.insert_newline = ["enter"] }');
      },
    });
    expect(await box.ask(TALL)).toMatchObject(failed('failed', 'Enter'));
    await box.draft('by hand');
    await box.press(program === 'claude' ? 'ctrl-s' : 'ctrl-j');
    await until(() => box.prompts().length > 0);
    expect(box.prompts()).toEqual(['by hand']);
  });
});

test("nothing is typed into Pi's menus", async () => {
  const box = withTurns(await rig('claude'));
  const { heard, settings } = await declarePi(box, ['one', 'two']);
  await box.upOnce();
  expect(await box.ask('first')).toMatchObject(done(null));

  const before = box.read(settings);
  for (const [command, menu] of [
    ['/settings', /Auto-compact/],
    ['/model', /one \[pretend\]/],
  ]) {
    await box.ok(['send', 'pine', '--paste', command, '--key', 'enter']);
    await box.shows(menu);
    expect(await box.ask('two'), command).toMatchObject({ status: 'blocked', exit: 5, typed: false });
    await box.press('escape');
    await box.reach('pine', 'idle,done');
    expect(await box.ask(`after ${command}`)).toMatchObject(done(null));
  }
  expect([box.read(settings), heard]).toEqual([before, ['first', 'after /settings', 'after /model']]);
});
