import fs from 'node:fs';
import { expect, test } from 'vitest';
import { until } from '../../support/processes.js';
import { REPOSITORY, sandbox, snapshot, task } from '../../support/sandbox.js';
import { editText, kill } from '../../support/scenes.js';

const GIT = 'git -c user.name=t -c user.email=t@example.invalid';

async function withCheckout() {
  const box = sandbox();
  await box.sh(
    `git init -q work; cd work; echo tracked > README; git add .; ${GIT} commit -qm one; git worktree add -q ../linked`,
  );
  return box;
}

const renders = (box, ...directives) => [
  task('exec'),
  `workspace "${box.path('work')}"`,
  `render { ${directives.join('; ')} }`,
];

test.each(['work', 'linked'])(
  "the example's Claude Code seat launches in the checkout %s, leaves git clean, and renders the same again",
  async (name) => {
    const box = await withCheckout();
    fs.cpSync(`${REPOSITORY}catalog-example/agents/demo/claude`, box.seat('claude'), { recursive: true });
    editText(box.seat('claude', 'agent.kdl'), '"demo"', '"dev3"');
    editText(
      box.seat('claude', 'agent.kdl'),
      '// workspace "~/code/project"',
      `workspace "${box.path(name)}"`,
    );
    box.write(
      'bin/claude',
      `#!/bin/sh\ncat .claude/persona.md > /dev/null && echo $$ >> "$TENURE_SEAT/main.pids"; exec sleep 600\n`,
      0o755,
    );
    await box.ok(['agent', 'resume', 'claude']);
    await box.ok(['validate', '--strict']);

    await box.upOnce();
    await box.pid('claude');
    expect(await box.sh(`git -C ${name} status --porcelain`)).toBe('');
    expect(box.read(`${name}/.claude/rules/tenure.md`)).toBe('@../persona.md\n');

    const rendered = () => [
      snapshot(box.path(name, '.claude')),
      box.read('work/.git/info/exclude'),
      fs.statSync(box.path(name, '.claude/persona.md')).ino,
    ];
    const first = rendered();
    await box.ok(['restart', 'claude']);
    await box.pid('claude', 'main', 2);
    expect((await box.ok(['up', '--materialize-only'])).changes).toEqual([]);
    expect(rendered()).toEqual(first);
  },
);

test("json-upsert adds a hook that works, and keeps the user's other settings", async () => {
  const box = await withCheckout();
  const hooks = { Stop: [{ hooks: [{ type: 'command', command: 'tenure status --set available' }] }] };
  box.declare('pine', ...renders(box, `json-upsert "settings.json" #"${JSON.stringify({ hooks })}"#`));
  box.write('work/settings.json', '{"permissions": {"allow": ["Bash"]}}');
  await box.upOnce();
  const settings = JSON.parse(box.read('work/settings.json'));
  expect(settings.permissions).toEqual({ allow: ['Bash'] });
  await box.sh(settings.hooks.Stop[0].hooks[0].command, { env: { ST_AGENT: 'dev3.pine' } });
  expect(box.read(box.seat('pine', 'status'))).toBe('available\n');
});

test('--materialize-only renders running agents and launches nothing; --dry-run writes nothing', async () => {
  const box = await withCheckout();
  box.declare(
    'pine',
    'env { QUOTED "say \\"hi\\"" }',
    ...renders(box, 'json-upsert "a.json" #"{"text": "$QUOTED", "by": "$ST_AGENT"}"#'),
  );
  box.declare('oak', 'desired-state "suspended"', ...renders(box, 'file "b" "x"'));
  await box.ok(['up', '--dry-run']);
  expect(box.read('work/a.json')).toBeUndefined();
  expect((await box.ok(['up', '--materialize-only'])).changes).toMatchObject([
    { type: 'rendered', message: box.path('work/a.json') },
  ]);
  expect([JSON.parse(box.read('work/a.json')), box.read('work/b'), box.keepers()]).toEqual([
    { text: 'say "hi"', by: 'dev3.pine' },
    undefined,
    [],
  ]);
});

test('render runs before every launch, restarts included', async () => {
  const box = await withCheckout();
  box.declare('pine', ...renders(box, 'file "note" "fresh"'));
  await box.supervise();
  const { runtime } = await box.untilRow('dev3.pine.main', 'running');
  box.write('work/note', 'spoiled');
  await kill(runtime.pid);
  await box.untilRow('dev3.pine.main', (row) => row.runtime.state === 'running' && row.restarts === 1);
  expect(box.read('work/note')).toBe('fresh');
});

test('a tracked file holds that agent alone, writes nothing for it, and clears by itself', async () => {
  const box = await withCheckout();
  box.declare('pine', ...renders(box, 'file "first" "x"', 'file "README" "mine"'));
  box.declare('oak', task('exec'));
  await box.supervise();
  await box.pid('oak');
  await box.untilRow('dev3.pine.main', (row) => row.hold?.code === 'render-error');
  expect([box.read('work/first'), box.read('work/README')]).toEqual([undefined, 'tracked\n']);
  expect(await box.json(['validate'])).toMatchObject({
    exit: 1,
    issues: [{ code: 'render-error', agent: 'dev3.pine' }],
  });
  await box.sh('git -C work rm -q --cached README');
  await until(() => box.read('work/main.pids'));
  expect(box.read('work/README')).toBe('mine');
});

test('conflicting owners are refused even when only one is selected', async () => {
  const box = await withCheckout();
  box.declare('pine', ...renders(box, 'file "who" "pine"'));
  box.declare('oak', ...renders(box, 'file "who" "oak"'));
  for (const mode of ['--once', '--materialize-only']) {
    const { exit, changes } = await box.json(['up', mode, '--agent', 'pine']);
    expect([exit, box.read('work/who')]).toEqual([1, undefined]);
    for (const named of ['render-owner-conflict', 'work/who', 'dev3.pine', 'dev3.oak'])
      expect(changes[0].message).toContain(named);
  }
  expect((await box.json(['validate'])).issues[0].code).toBe('render-owner-conflict');
  await box.ok(['agent', 'suspend', 'oak']);
  await box.upOnce('--agent', 'pine');
  expect(box.read('work/who')).toBe('pine');
});

test.each(['render { file "hook" "$ST_HOOKS/stop" }', 'env { HOOK "$ST_HOOKS/stop" }'])(
  'an $ST_HOOKS that is unset or leads nowhere holds %s',
  async (node) => {
    const box = sandbox();
    box.declare('pine', task('exec'), node);
    expect((await box.json(['up', '--once'])).exit).toBe(1);
    expect((await box.row('dev3.pine.main')).hold.code).toBe('unset-variable');
    const env = { ST_HOOKS: box.path('hooks') };
    expect(await box.json(['up', '--once'], { env })).toMatchObject({
      exit: 1,
      changes: [{ holdCode: 'missing-hook', message: expect.stringContaining(env.ST_HOOKS) }],
    });
    box.write('hooks/stop', '');
    await box.ok(['up', '--once'], { env });
  },
);

test('validate finds a missing source on any host, and imports that lead nowhere', async () => {
  const box = await withCheckout();
  box.write('work/.claude/rules/team.md', '@../../README\r\n@../persona.md\n@../gone.md\nmail @someone\n');
  box.declare('pine', ...renders(box, 'copy "persona.md" ".claude/persona.md"'));
  expect((await box.json(['validate', '--host', 'dev4'])).issues).toMatchObject([{ code: 'render-error' }]);
  box.write(box.seat('pine', 'persona.md'), '');
  expect((await box.ok(['validate'])).issues).toMatchObject([
    { code: 'dangling-import', message: expect.stringContaining('@../gone.md') },
  ]);
});
