import { expect, test } from 'vitest';
import { OTHER_WORDS } from '../../../src/frontends/cli/other-words.js';
import { unknownCommand } from '../../../src/frontends/cli/suggest.js';
import { COMMANDS, SECTIONS } from '../../support/commands.js';
import { sandbox, task } from '../../support/sandbox.js';

test('help has each command in one section, and a bare tenure fits on a screen', async () => {
  expect(SECTIONS.flatMap(({ commands }) => commands).sort()).toEqual([...COMMANDS.keys()].sort());
  const box = sandbox();
  const [help, bare] = [(await box.run(['--help'])).stdout, (await box.run([])).stderr];
  for (const text of [help, bare]) {
    expect(text).toMatch(/^tenure <command> \[flags\]\n\nEveryday:\n {2}new .*\n {2}ls .*\n {2}top /);
    expect(text.split('\n').filter((line) => line.length > 100)).toEqual([]);
    expect(text).not.toMatch(/\b(seat|presence|stray|unpark|hold|containment)\b/);
  }
  expect(bare.split('\n').length).toBeLessThanOrEqual(32);
  expect(bare).toContain('queue');
});

test.each([
  ['ps', 'ls'],
  ['list', 'ls'],
  ['kill', 'stop', 'rm'],
  ['approve', 'answer NAME allow'],
  ['aprove', 'answer NAME allow'],
  ['retire', 'agent retire'],
  ['show', 'agent show', 'profile show'],
  ['unpublish', 'agent unpublish'],
  ['unpubilsh', 'agent unpublish'],
  ['resume', 'start', 'agent resume', 'queue resume'],
  ['pormpt', 'prompt'],
  ['LS', 'ls'],
  ['doc', 'doctor'],
  ['plugins', 'plugin'],
  ['agent-show', 'agent show'],
  ['agent ls', 'ls'],
  ['agent rm', 'rm'],
  ['mrege', 'merge'],
  ['agent list', 'ls'],
  ['agent retrie', 'agent retire'],
  ['plugin remove', 'plugin rm'],
  ['resource rm', 'resource remove'],
  ['queue list', 'queue ls'],
  ['service restart'],
  ['xylophone'],
  ['constructor'],
])('the suggestions for "%s"', (typed, ...meant) => {
  const { message } = unknownCommand(typed);
  expect([...message.matchAll(/"tenure (.*?)"/g)].map(([, command]) => command)).toEqual(meant);
  expect(message.includes('See: tenure')).toBe(meant.length === 0);
});

test("another tool's word is no command here, and leads to one", () => {
  expect([...OTHER_WORDS.keys()].filter((word) => COMMANDS.has(word))).toEqual([]);
  const meant = [...OTHER_WORDS.values()].flat().map((line) => line.replace(/ NAME.*/, ''));
  expect(meant.filter((name) => !COMMANDS.has(name))).toEqual(['--version']);
});

test('a guess is only suggested, and never run', async () => {
  const box = sandbox();
  const digest = box.declare('pine', task('exec'));
  expect(await box.run(['retire', 'pine'])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: 'tenure: usage: There is no command "retire". Did you mean "tenure agent retire"?\n',
  });
  expect(box.digest('pine')).toBe(digest);
});
