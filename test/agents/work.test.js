// A day's work on one repository: new, answer, diff, merge and rm.
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { commandOf, isAlive, processesIn, signal, until } from '../support/processes.js';
import { snapshot } from '../support/sandbox.js';
import { openTerminal } from '../support/terminal.js';
import { addNpmProject } from './support/npm-project.js';
import { rig } from './support/rig.js';
import script from './support/script.cjs';
import { done, saying } from './support/turns.js';

const CODEX = ['--template', 'second-opinion'];
const AGENTS = {
  login: {
    flags: ['--trust'],
    work: 'echo fixed > login.txt && git add login.txt && git commit -qm login',
    files: ['login.txt'],
  },
  docs: {
    flags: CODEX,
    work: 'echo words > docs.txt && echo welcome >> greeting.txt',
    files: ['docs.txt', 'greeting.txt'],
  },
  red: { flags: [], work: 'echo red >> colours.txt && git commit -qam red', files: ['colours.txt'] },
  blue: {
    flags: CODEX,
    work: 'echo blue >> colours.txt && git commit -qam blue && echo sky > sky.txt',
    files: ['colours.txt', 'sky.txt'],
  },
  rude: { flags: [], work: 'echo begone > farewell.txt', files: ['farewell.txt'] },
};
const NAMES = Object.keys(AGENTS);
const RESOLVE = `git add . && git commit -qm sky && ! git rebase main && sed -i '/^[<=>]/d' colours.txt && git add . && GIT_EDITOR=true git rebase --continue`;

const treeOf = (box, name, ...below) => box.path('repo.worktrees', name, ...below);
const inRepo = (box, commands) => box.sh(commands, { cwd: box.path('repo') });
const listed = (box) => inRepo(box, 'git worktree list --porcelain | grep ^worktree; git branch');
const outcome = (box, name, promptId, timeout = '90s') =>
  box.json(['wait', name, '--prompt', promptId, '--timeout', timeout]);

/** All that git and the disk say of the user's checkout and of the agent's. */
function stateOf(box, name) {
  const look = 'git rev-parse HEAD; git symbolic-ref HEAD; git --no-optional-locks status --porcelain';
  return Promise.all(
    [box.path('repo'), treeOf(box, name)].map(async (cwd) => [
      await box.sh(look, { cwd }),
      snapshot(cwd, (path) => path === '.git'),
    ]),
  );
}

/** As a person does, who need not wait for the dialog first. */
async function allow(box, name, promptId, words) {
  const terminal = openTerminal(box, `tenure answer ${name} allow; echo "exit $?"`, { cols: 300 });
  const shown = () => terminal.lines().join('\n');
  await until(() => /\[y\/N\]|exit \d/.test(shown()), `${name} to ask`, 180_000);
  expect(shown()).toContain(words);
  terminal.type('y\r');
  await until(() => /exit \d/.test(shown()), `${name} to be answered`);
  expect(shown()).toContain('exit 0');
  expect(await outcome(box, name, promptId)).toMatchObject(done(script.AFTER_COMMAND));
}

/** Starts a merge in the middle of a turn, and queues a prompt in the middle of its check. */
async function mergeBetweenTurns(box, name, ...flags) {
  const gate = box.path(`gate-${name}`);
  const hold = `HOLD ${gate}.turn`;
  const turn = await box.ok(['prompt', name, hold]);
  await box.untilPrompted(hold);
  const merge = box.start(['merge', name, ...flags], { env: { GATE: gate } });
  await until(() => merge.hasEnded || merge.stderr.includes(`waiting for dev3.${name}`));
  expect(await outcome(box, name, turn.promptId, '1s')).toMatchObject({ code: 'timeout', typed: true });
  expect([merge.hasEnded, box.read(`${gate}.reached`)], merge.stderr).toEqual([false, undefined]);

  box.write(`${gate}.turn`, '');
  await until(() => merge.hasEnded || fs.existsSync(`${gate}.reached`));
  expect(merge.hasEnded, merge.stderr).toBe(false);
  expect(await outcome(box, name, turn.promptId)).toMatchObject(done(`echo ${hold}`));
  const later = `later for ${name}`;
  const { promptId } = await box.ok(['prompt', name, later, '--queue']);
  expect(await outcome(box, name, promptId, '2s')).toMatchObject({ code: 'timeout', typed: false });
  expect(box.prompts()).not.toContain(later);

  box.write(`${gate}.open`, '');
  expect(await merge.done, merge.stderr).toMatchObject({ code: 0, stdout: saying('the check passed') });
  expect(await outcome(box, name, promptId)).toMatchObject(done(`echo ${later}`));
}

/** A merge types nothing, so what a person has begun to type neither keeps it back nor is lost. */
async function mergeBesideDraft(box, name) {
  const hasDraft = async () => /^[›❯]\sunsent words/m.test((await box.run(['peek', name])).stdout);
  await box.ok(['send', name, '--paste', 'unsent words']);
  await until(hasDraft, `the draft of ${name}`);
  const merged = await box.ok(['merge', name]);
  await until(hasDraft, `the draft of ${name} to be there still`);
  return merged;
}

test('five agents take five tasks on an npm project, and leave nothing but their merged work', async () => {
  const box = await rig();
  await addNpmProject(box);
  await inRepo(box, 'git branch mine; git worktree add -q ../beside');
  const before = await listed(box);

  const started = {};
  for (const [name, { flags, work }] of Object.entries(AGENTS)) {
    box.write('repo/.env', `SECRET=for-${name}\n`);
    const task = `ASK node serve.js ~/${name}.port && ${work}`;
    started[name] = await box.ok(['new', name, task, ...flags], { cwd: box.path('repo') });
    const { pid, log } = started[name].supervisor;
    // Its working folder is not in the sandbox.
    if (log) onTestFinished(() => signal(pid, 'SIGKILL'));
    expect(log !== null, 'only the first starts a supervisor').toBe(name === 'login');
  }
  await Promise.all(NAMES.map((name) => allow(box, name, started[name].promptId, 'node serve.js')));

  // All five servers listen at once.
  const ports = [];
  const pids = [];
  for (const name of NAMES) {
    const port = box.read(`home/${name}.port`);
    const served = await (await fetch(`http://127.0.0.1:${port}`)).json();
    const shout = treeOf(box, name, 'node_modules/shout/index.js');
    expect(served).toMatchObject({ secret: `for-${name}`, shout });
    const { adapter, runtime } = (await box.ok(['agent', 'show', name])).tasks.find(
      ({ runtimeId }) => runtimeId === started[name].runtimeId,
    );
    expect(adapter.name).toBe(AGENTS[name].flags === CODEX ? 'codex' : 'claude');
    ports.push(port);
    pids.push(served.pid, runtime.pid);
    const { files } = await box.ok(['diff', name]);
    expect(files.map(({ path }) => path)).toEqual(AGENTS[name].files);
  }
  expect(new Set(ports).size).toBe(5);
  expect(pids.filter(isAlive)).toHaveLength(10);

  await mergeBetweenTurns(box, 'login');
  expect(await box.json(['merge', 'docs'])).toMatchObject({ exit: 1, reason: 'uncommitted' });
  await mergeBetweenTurns(box, 'docs', '--commit', 'docs');

  // Two have added to the same place.
  expect(await mergeBesideDraft(box, 'red')).toMatchObject({ status: 'merged', isChecked: true });
  const conflicting = await stateOf(box, 'blue');
  expect(await box.json(['merge', 'blue', '--commit', 'sky'])).toMatchObject({
    exit: 1,
    reason: 'conflict',
    files: ['colours.txt'],
  });
  expect(await stateOf(box, 'blue')).toEqual(conflicting);
  const { promptId } = await box.ok(['prompt', 'blue', `ASK ${RESOLVE}`, '--queue']);
  await allow(box, 'blue', promptId, 'git commit -qm sky');
  expect(await mergeBesideDraft(box, 'blue')).toMatchObject({
    status: 'merged',
    commits: 2,
    isChecked: true,
  });

  // One has broken a test.
  const failing = await stateOf(box, 'rude');
  const refused = await box.json(['merge', 'rude', '--commit', 'rude']);
  expect(refused).toMatchObject({ exit: 1, reason: 'check-failed' });
  expect(await box.json(['rm', 'rude'])).toMatchObject({
    exit: 1,
    agents: [{ code: 'unmerged-work', isUnpublished: false }],
  });
  expect(await stateOf(box, 'rude')).toEqual(failing);
  expect(pids.filter(isAlive)).toHaveLength(10);
  expect(box.read('home/torn-down')).toBeUndefined();

  const [{ restore }] = (await box.ok(['rm', 'rude', '--discard'])).agents;
  expect(await box.ok(['rm', 'login', 'docs', 'red', 'blue'])).toMatchObject({ status: 'removed' });
  expect([...pids.filter(isAlive), ...processesIn(box.path('repo.worktrees'))].map(commandOf)).toEqual([]);
  expect(box.read('home/torn-down').trim().split('\n').sort()).toEqual(ports.sort());
  expect(await listed(box)).toBe(before);
  expect(fs.existsSync(box.path('repo.worktrees'))).toBe(false);
  expect((await box.ok(['ls'])).agents).toEqual([]);
  await until(() => processesIn(box.root).length === 0, 'the keepers to end');

  expect(await inRepo(box, 'git status --porcelain; git log --reverse --format=%s')).toBe(
    'first\nshop\nlogin\ndocs\nred\nblue\nsky\n',
  );
  expect(await inRepo(box, 'cat login.txt docs.txt greeting.txt colours.txt sky.txt')).toBe(
    'fixed\nwords\nhello\nwelcome\nwhite\nred\nblue\nsky\n',
  );
  await box.sh(restore[0]);
  expect(box.read(treeOf(box, 'rude', 'farewell.txt'))).toBe('begone\n');
});
