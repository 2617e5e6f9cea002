import { describe, expect, test } from 'vitest';
import { flagsOf, PROGRAMS, rig } from './support/rig.js';
import { blocked, withTurns } from './support/turns.js';

/** A project whose tracked settings grant something, which makes Claude Code ask about the whole repository. */
async function project(program) {
  const box = withTurns(await rig(program));
  box.write('repo/.claude/settings.json', JSON.stringify({ permissions: { allow: ['Bash(ls *)'] } }));
  await box.sh('cd repo; git add -f .claude; git commit -qm settings');
  const create = (folder, ...words) =>
    box.json(['new', ...words, '--wait', '--', program, ...flagsOf(program)], { cwd: box.path(folder) });
  return Object.assign(box, { create });
}

describe.each(PROGRAMS)('%s', (program) => {
  test('with nothing set up, allow answers the trust dialog, and then the task goes', async () => {
    const box = await project(program);
    const first = await box.create('repo', 'pine', 'hello');
    expect(first).toMatchObject({ ...blocked('permission'), typed: false });
    expect(await box.respond(first, 'allow')).toMatchObject({ status: 'answered' });
    expect(await box.outcome(first.promptId)).toMatchObject({ status: 'done' });
    expect(box.prompts()).toContain('hello');
  });

  test('--trust leaves no dialog, after init or new, in a checkout or a bare repository', async () => {
    const box = await project(program);
    await box.sh('git clone -q --bare repo bare.git');
    await box.init('pine', '--worktree', '--trust');
    expect(await box.create('bare.git', 'oak', 'hello', '--trust')).toMatchObject({ status: 'done' });
    expect(await box.ask('hello')).toMatchObject({ status: 'done' });
  });
});
