// What the tests of turns share: the agent pine on a real program, and what its operator and a person do to it.
import { expect, onTestFailed } from 'vitest';
import { signal, until } from '../../support/processes.js';
import { resultOf } from '../../support/sandbox.js';
import { openTerminal } from '../../support/terminal.js';
import { flagsOf, rig } from './rig.js';

// A call that hangs then fails with a message of tenure's, well before the test's own limit.
const PATIENCE = ['--timeout', '90s'];

export const NEVER = 'HOLD /nowhere';
/** More than a screen holds. Its last file is f599. */
export const LONG_COMMAND = `touch ${Array.from({ length: 600 }, (_, index) => `f${index}`).join(' ')}`;
export const tool = (name, input) => `TOOL ${name} ${JSON.stringify(input)}`;
export const saying = (text) => expect.stringContaining(text);
export const done = (answer) => ({ status: 'done', exit: 0, outcome: 'done', answer });
export const failed = (outcome, text = '') => ({ status: 'failed', exit: 1, outcome, message: saying(text) });
export const blocked = (kind) => ({ status: 'blocked', exit: 5, activity: { state: 'blocked', kind } });

/** Gives each event one shell command as its hook. */
export function addHooks(box, commands) {
  const hooks = Object.fromEntries(
    Object.entries(commands).map(([event, command]) => [event, [{ hooks: [{ type: 'command', command }] }]]),
  );
  box.write('home/.codex/hooks.json', JSON.stringify({ hooks }));
  addSettings(box, { hooks });
}

/** To Claude Code's. */
export function addSettings(box, settings) {
  const path = 'home/.claude/settings.json';
  box.write(path, JSON.stringify({ ...JSON.parse(box.read(path)), ...settings }));
}

/** To Codex's. */
export function addConfig(box, lines) {
  box.write('home/.codex/config.toml', `${lines}\n${box.read('home/.codex/config.toml')}`);
}

/** With `isSupervised`, `told` gives its notifications. */
export async function launched(program, { setUp, nodes = [], isSupervised = false } = {}) {
  const box = withTurns(await rig(program));
  await box.trustRepo();
  await setUp?.(box);
  const flags = box.read('home/.codex/hooks.json') ? ['--dangerously-bypass-hook-trust'] : [];
  box.runWith('pine', program === 'codex' ? flags : flagsOf(program), ...nodes);
  if (isSupervised) await box.supervise(['--notify', `cat >> ${box.path('told')}`]);
  else await box.upOnce();
  await box.reach('pine', 'idle');
  return box;
}

export function withTurns(box) {
  let lastScreen = '';
  let viewer;
  onTestFailed(() => console.error(`The last screen that was looked at:\n${lastScreen}`));
  const screen = async () => (lastScreen = (await box.run(['peek', 'pine'])).stdout);
  const turn = async (args, options) => {
    const result = await box.json([...args, ...PATIENCE], options);
    if (result.exit !== 0) await screen();
    return result;
  };
  const row = async (name = 'pine') =>
    (await box.json(['ls'])).agents.find(({ identity }) => identity === `dev3.${name}`);
  const shows = (pattern) =>
    until(async () => (await screen()).match(pattern), `the screen to show ${pattern}`);
  const press = (...keys) => box.ok(['send', 'pine', ...keys.flatMap((key) => ['--key', key])]);
  const notices = () => (box.read('told') ?? '').split('\n').slice(0, -1).map(JSON.parse);

  return Object.assign(box, {
    screen,
    shows,
    press,
    agent: row,
    untilAgent: (check) => until(async () => [await row()].find(check), `pine: ${check}`),
    ask: (text, ...flags) => turn(['prompt', 'pine', '--stdin', '--wait', ...flags], { input: text }),
    outcome: (promptId) => turn(['wait', 'pine', '--prompt', promptId]),
    interrupt: () => turn(['interrupt', 'pine']),
    /** Answers the dialog that an earlier result shows. */
    respond: ({ activity }, ...words) => turn(['answer', 'pine', ...words, '--dialog', activity.dialog.id]),
    /** Gives the prompt's id, once the model has it. */
    async begin(text) {
      const count = box.prompts().length;
      const { status, promptId } = await turn(['prompt', 'pine', text]);
      expect(status).toBe('submitted');
      await until(() => box.prompts().length > count, `the model to get ${text}`);
      return promptId;
    },
    enqueue: async (text) => (await box.ok(['prompt', 'pine', text, '--queue'])).promptId,
    queue: () => box.ok(['queue', 'ls', 'pine']),
    /** A `prompt --wait` that goes on beside the test. */
    startAsking(text) {
      const handle = box.start(['prompt', 'pine', text, '--wait', '--json', ...PATIENCE]);
      return Object.assign(handle, { result: async () => resultOf(await handle.done) });
    },
    /** Shows that nothing was left in the box, and that the agent takes prompts. */
    async expectReady(text = 'next') {
      expect(await box.ask(text)).toMatchObject(done(`echo ${text}`));
    },
    /** As a person would, without Enter. */
    async draft(text) {
      await box.ok(['send', 'pine', '--paste', text]);
      await shows(new RegExp(`^[›❯]\\s${text}`, 'm'));
    },
    async resize(cols, rows) {
      viewer?.resize(cols, rows);
      viewer ??= openTerminal(box, 'tenure attach pine', { cols, rows });
      await until(async () => (await box.ok(['peek', 'pine'])).columns === cols, `${cols} columns`);
    },
    closeViewer: () => signal(viewer.pid, 'SIGHUP'),
    told: (event, text) =>
      until(
        () => notices().find((notice) => notice.event === event && JSON.stringify(notice).includes(text)),
        `a notification of ${event} with ${text}`,
      ),
    killKeepers: () => box.keepers().forEach((pid) => signal(pid, 'SIGKILL')),
  });
}
