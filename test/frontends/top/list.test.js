import fs from 'node:fs';
import { expect, test } from 'vitest';
import { signal } from '../../support/processes.js';
import { sandbox, spec, task } from '../../support/sandbox.js';
import { kill } from '../../support/scenes.js';
import { KEYS, openTop, puppet, report } from './support.js';

async function puppets(...names) {
  const box = sandbox();
  for (const name of names) box.declare(name, puppet());
  await box.upOnce();
  for (const name of names) await box.pid(name);
  box.print = (name, text) => fs.appendFileSync(box.seat(name, 'main.out'), text);
  return box;
}

test('those who need a person come first, longest waiting on top, and the selection stays on its agent', async () => {
  const box = await puppets('ash', 'elm', 'oak', 'pine');
  box.print('oak', report('working'));
  box.print('pine', report('blocked', 'May I push?'));
  await box.ok(['wait', 'oak', 'pine', '--until', 'working,blocked']);
  const top = await openTop(box);
  await top.lists('pine', 'oak', 'ash', 'elm');
  await top.shows(/^> pine +blocked <?\d+m +<?\d+m +\d+M +0 +May I push\?/m);
  expect(top.lines()[0]).toMatch(/^4 agents {2}1 needs you {2}1 working {2}no supervisor/);

  box.print('elm', report('blocked', 'Which file?'));
  await top.lists('pine', 'elm', 'oak', 'ash');
  box.print('pine', report('idle'));
  await top.lists('elm', 'oak', 'pine', 'ash');
  await top.shows('> pine');
  top.type('\t');
  await top.shows('> elm');
});

test('it follows a catalog from before its first agent: launches, restarts, parking, broken specs and removal', async () => {
  const box = sandbox();
  const top = await openTop(box);
  await top.shows('no agents');
  box.declare('pine', task('exec'), 'restart { attempts 1; mode "fail" }');
  await top.shows(/pine +unknown[^]*tenure up --once/);
  await box.supervise();
  await top.shows(/pine +running .* 0 /);
  await top.hides('no supervisor');
  await kill(await box.pid('pine'));
  await top.shows(/pine +running .* 1 /);
  await kill(await box.pid('pine', 'main', 2));
  await top.shows(/pine +parked/);

  box.write(box.seat('oak', 'agent.kdl'), 'agent "oak" {');
  box.write('catalog/odd.kdl', '{{');
  box.write('catalog/agents/far/elm/agent.kdl', spec('elm', task('exec')).replace('dev3', 'far'));
  await top.lists('pine', 'oak', 'odd', 'far.elm');
  await top.shows(/oak +broken[^]*odd +broken[^]*far.elm +unknown/);
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  await top.lists('oak', 'odd', 'far.elm');
});

test('with no supervisor, it sees an exit, a lost spec, and a keeper that is paused or killed', async () => {
  const box = await puppets('oak', 'pine');
  box.print('pine', report('working'));
  await box.ok(['wait', 'pine', '--until', 'working']);
  const [keeper] = box.keepers('pty');
  signal(keeper, 'SIGSTOP');
  const top = await openTop(box);
  await top.shows(/pine +running .*its keeper does not answer/);
  signal(keeper, 'SIGCONT');
  await top.shows(/pine +working/);

  await kill(await box.pid('oak'));
  await top.shows(/oak +down .*killed by SIGKILL/);
  fs.rmSync(box.seat('pine', 'agent.kdl'));
  await top.shows(/pine +orphaned/);
  top.type(KEYS.end);
  await kill(keeper);
  top.type('/pine\r');
  await top.shows('No live terminal');
});

test('the branch is that of the worktree, and follows a checkout', async () => {
  const box = sandbox();
  await box.sh(`git init -q -b main repo; cd repo
    git -c user.name=t -c user.email=t@example.invalid commit -q --allow-empty -m first
    git worktree add -q -b fix/login ../tree`);
  box.declare('oak', `workspace "${box.path('repo')}"`, task('exec'));
  box.declare('pine', `workspace "${box.path('tree')}"`, task('exec'));
  await box.upOnce();
  const top = await openTop(box);
  await top.shows(/oak .* main [^]*pine .* fix\/login /);
  const head = await box.sh('cd tree; git checkout -q --detach; git rev-parse --short=7 HEAD');
  await top.shows(new RegExp(`pine .* ${head.trim()} `));
});

test('memory counts a child that starts later', async () => {
  const box = sandbox();
  const grow = `node -e 'globalThis.kept = Buffer.alloc(300 * 2 ** 20, 1); setInterval(() => 0, 1e6)'`;
  box.declare('pine', task('pty', 'main', `read line; ${grow}; true`));
  await box.upOnce();
  const top = await openTop(box);
  await top.shows(/pine .* \dM /);
  await box.ok(['send', 'pine', '--key', 'enter']);
  await top.shows(/pine .* 3\d\dM /);
});

test('the preview is live, is below or beside the list, and never resizes the task', async () => {
  const box = await puppets('oak', 'pine');
  box.print('oak', `${'filler\n'.repeat(40)}the foot of oak\x1b[H`);
  box.print('pine', 'this is pine');
  const top = await openTop(box);
  await top.shows(/^the foot of oak/m);
  top.type(KEYS.down);
  await top.shows(/^this is pine/m);
  box.print('pine', '\r\x1b[K\x1b[31mnow red');
  await top.shows(/^now red/m);
  const row = top.lines().findIndex((line) => line.startsWith('now red'));
  expect(top.screen.buffer.active.getLine(row).getCell(0).getFgColor()).toBe(1);

  top.resize(170, 40);
  await top.shows(/^ {2}oak .*│now red/m);
  for (const [columns, rows] of [
    [30, 6],
    [2, 1],
    [80, 24],
  ]) {
    const before = top.raw.length;
    top.resize(columns, rows);
    await expect.poll(() => top.raw.length, { timeout: 90_000 }).toBeGreaterThan(before);
  }
  await top.shows(/^now red/m);
  expect(await box.ok(['peek', 'pine'])).toMatchObject({ columns: 80, rows: 24 });
});

test("an agent's other terminals are a key away", async () => {
  const box = sandbox();
  box.declare('pine', puppet('one'), puppet('two'));
  box.write(box.seat('pine', 'one.out'), 'first screen');
  box.write(box.seat('pine', 'two.out'), `second screen${report('blocked', 'Well?')}`);
  await box.upOnce();
  await box.ok(['wait', 'pine.two', '--until', 'blocked']);
  const top = await openTop(box);
  await top.shows('second screen');
  top.type(KEYS.right);
  await top.shows('first screen');
});

test('what agents print or ask stays text', async () => {
  const box = await puppets('pine');
  const top = await openTop(box, { cols: 170 });
  const controls =
    '\x1b]0;stolen\x07\x1b]52;c;c3RvbGVu\x07\x1b]8;;http://stolen.invalid\x07\x1b[?1003h\x07\x1b[6n';
  box.print('pine', report('blocked', '^r%s \x1b[2J\x9b2J 日本語 \u202eend'));
  box.print('pine', `${controls}^g%d 日本語 e\u0301 👍🏽 ⏺✻⚠❯⏸ \x1b[8mconcealed\x1b[0m last`);
  await top.shows(/pine +blocked.*\^r%s .*日本語 end/);
  await top.shows(/│\^g%d 日本語 é 👍 *⏺✻⚠❯⏸ +last/);
  expect(top.raw).not.toMatch(/stolen|concealed|\x1b\]|\?1003h|\x07|\[6n|\x9b|\u202e/);
  const { active } = top.screen.buffer;
  const dividers = Array.from({ length: 22 }, (_, row) =>
    active
      .getLine(row + 1)
      .getCell(89)
      .getChars(),
  );
  expect(dividers.join('')).toBe('│'.repeat(22));
});

test('1,000 agents fit in 80 by 24: it scrolls, finds, and brings up the one that asks', async () => {
  const box = sandbox();
  for (let index = 1; index < 1000; index += 1)
    box.declare(`a${index}`, task('exec'), 'desired-state "suspended"');
  box.declare('zelkova', puppet());
  await box.upOnce();
  await box.pid('zelkova');
  const top = await openTop(box);
  await top.shows(/^1000 agents.* 1-8 of 1000/);
  top.type(KEYS.end);
  await top.shows('> a999 ');
  top.type('/a73\r');
  await top.shows(/of 11[^]*> a73 /);
  top.type('\x1b');
  await top.shows('of 1000');
  fs.appendFileSync(box.seat('zelkova', 'main.out'), report('blocked', 'Over here'));
  await top.shows('1 needs you');
  top.type('\t');
  await top.shows(/> zelkova +blocked .*Over here/);
});

test('it says that a task was restarted for its memory, and that a finished one needs nobody', async () => {
  const box = sandbox();
  const hungryOnce =
    'echo $$ >> main.pids; test $(wc -l < main.pids) = 1 || exec sleep 600; { head -c 40M /dev/zero; sleep 600; } | tail';
  box.declare('pine', 'limits { memory "20MiB" }', task('exec', 'main', hungryOnce));
  box.declare('ash', 'restart { on "failure" }', task('exec', 'main', 'exit 0'));
  await box.supervise();
  const top = await openTop(box);
  await box.pid('pine', 'main', 2);
  await top.shows(/pine +running .* 1 +memory-limit/);
  await top.shows(/ash +stopped .*exited with 0/);
  expect(top.lines()[0]).not.toContain('needs you');
});
