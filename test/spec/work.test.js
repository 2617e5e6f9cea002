import { expect, test } from 'vitest';
import { agentOf, issuesOf } from './support.js';

const agentWith = (body) => `agent "pine" {\n${body}\ncommand "x"\n}`;

test.each([
  ['~/code/app', '~/code/app.worktrees/pine'],
  ['$REPO/', '$REPO.worktrees/pine'],
  ['/srv/app.git', '/srv/app.worktrees/pine'],
  ['/srv/app/.bare', '/srv/app.worktrees/pine'],
])('a worktree of %s goes in %s', (repository, folder) => {
  expect(agentOf(agentWith(`workspace worktree-of="${repository}"`)).workspace).toMatchObject({
    text: folder,
    worktree: { of: repository, branch: null, from: null },
  });
});

test.each([
  ['workspace worktree-of=".."', 'Say where the worktree goes'],
  ['workspace worktree-of="a" git="b"', 'a clone or a worktree'],
  ['workspace "a" from="main"', 'from is for a worktree'],
  ['workspace worktree-of="a" branch="--orphan"', 'may not start with "-"'],
  ['port 8080', 'tenure chooses the port'],
  ['port "A"; port "A"', 'given twice'],
  ['port "A"; env { A "1" }', 'would hide the port'],
  ['setup "a"; exec "setup" { command "b" }', 'A task is named "setup" too'],
  ['setup ""', 'is empty'],
  ['trust "yes"', '#true or #false'],
])('%s is an error at its line', (body, cause) => {
  expect(issuesOf(agentWith(body))).toMatchObject([
    { severity: 'error', line: 2, message: expect.stringContaining(cause) },
  ]);
});

test('a teardown that could never run is a warning', () => {
  expect(issuesOf(agentWith('teardown "x"'))).toMatchObject([{ severity: 'warn', line: 2 }]);
});
