import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { until } from '../support/processes.js';
import { sandbox } from '../support/sandbox.js';

const TOY = fileURLToPath(new URL('../support/toy-agent.cjs', import.meta.url));
const PROFILE = `profile "toy" {
  names "toy" "plaything"
  box { first "^>> " }
  state "working" "busy" in="title"
  state "error" "^error: (.*)" in="entry"
  state "idle" after="50ms"
  dialog "permission" {
    heading "^May I"
    option "^Sure" "allow"
    option "^Never" "deny"
  }
  keys { allow "y"; deny "n"; interrupt "ctrl-g" }
  prompt { refuse "%" }
  home ".toy"
  conversation "*.json"
  resume "--session" "{id}"
}
`;

function withToy(profile = PROFILE) {
  const box = sandbox();
  for (const name of ['toy', 'plaything'])
    box.write(`bin/${name}`, `#!${process.execPath}\nrequire(${JSON.stringify(TOY)});\n`, 0o755);
  const path = `${box.catalog}/profiles/toy.kdl`;
  fs.mkdirSync(`${box.catalog}/profiles`, { recursive: true });
  fs.writeFileSync(path, profile);
  return Object.assign(box, {
    profilePath: path,
    prompt: (text, name = 'pine') => box.json(['prompt', name, text, '--wait', '--timeout', '60s']),
    heard: (name = 'pine') => (box.read(box.seat(name, 'heard')) ?? '').split('\n').slice(0, -1),
    task: async () => (await box.ok(['agent', 'show', 'pine'])).tasks[0],
  });
}

test('a program that reports nothing is prompted, answered, interrupted and resumed by its profile', async () => {
  const box = withToy();
  for (const name of ['pine', 'oak']) box.declare(name, 'argv "plaything"');
  await box.upOnce();
  expect(await box.prompt('one')).toMatchObject({ status: 'done', exit: 0, answer: null });
  expect(await box.prompt('other', 'oak')).toMatchObject({ status: 'done' });
  expect(await box.prompt('fail')).toMatchObject({
    outcome: 'failed',
    exit: 1,
    message: 'dev3.pine: no model',
  });
  expect(await box.prompt(' %run')).toMatchObject({ code: 'usage' });

  for (const [word, outcome] of [
    ['allow', 'done'],
    ['deny', 'interrupted'],
  ]) {
    const { activity, promptId } = await box.prompt('ask');
    expect(activity).toMatchObject({ kind: 'permission', dialog: { request: 'May I?' } });
    await box.ok(['answer', 'pine', word, '--dialog', activity.dialog.id]);
    expect(await box.json(['wait', 'pine', '--prompt', promptId])).toMatchObject({ outcome });
  }
  const { promptId } = await box.ok(['prompt', 'pine', 'hold']);
  expect(await box.json(['interrupt', 'pine'])).toMatchObject({ status: 'interrupted', promptId });

  await box.ok(['restart', 'pine']);
  expect(await box.prompt('again')).toMatchObject({ status: 'done' });
  const [id] = box.heard()[0].split(' ');
  expect(box.heard()).toEqual(['one', 'fail', 'ask', 'ask', 'hold', 'again'].map((text) => `${id} ${text}`));
  expect(box.heard('oak')[0]).not.toContain(id);
  for (const command of ['transcript', 'sleep'])
    expect((await box.json([command, 'pine'])).message).toMatch(/tenure cannot .* toy/);
});

test("a turn that a person ends by the program's own keys is not done", async () => {
  const box = withToy(
    PROFILE.replace('  state "error"', '  state "working" "^winding down" in="entry"\n  state "error"'),
  );
  box.declare('pine', 'argv "toy"');
  await box.upOnce();
  const long = 'a long line '.repeat(20).trim();
  expect(await box.prompt(long)).toMatchObject({ status: 'done' });
  expect(box.heard()[0]).toContain(long);
  // It is `blocked`, with no outcome, until the screen shows that the dialog has closed.
  const outcomeOf = ({ promptId }) =>
    until(async () => (await box.json(['wait', 'pine', '--prompt', promptId])).outcome);

  const asked = await box.prompt('ask');
  await box.ok(['send', 'pine', '--key', 'down', '--key', 'enter']);
  expect(await outcomeOf(asked)).toBe('interrupted');

  const held = await box.ok(['prompt', 'pine', 'linger']);
  await box.ok(['send', 'pine', '--key', 'ctrl-g']);
  await until(async () => (await box.ok(['profile', 'explain', 'pine'])).state?.line === 'winding down');
  await box.ok(['send', 'pine', '.']);
  expect(await outcomeOf(held)).toBe('interrupted');
});

test('keys that come just after the Enter of a prompt do not become a part of it', async () => {
  const box = withToy();
  box.declare('pine', 'argv "toy"');
  await box.upOnce();
  const prompted = box.prompt('slow');
  await until(() => box.read(box.seat('pine', 'entered')));
  await box.ok(['send', 'pine', 'mine']);
  await prompted;
  expect(box.heard()).toEqual([expect.stringMatching(/ slow$/)]);
});

test('a command that is refused has failed, though a report takes the place of the refusal, or it looks like the last', async () => {
  const box = withToy(
    PROFILE.replace('  keys', '  sign "refusal" "^(no such command)" in="above-box" last=1\n  keys'),
  );
  box.declare('pine', 'argv "toy"');
  await box.upOnce();
  const prompted = box.prompt('/what');
  await until(async () => (await box.run(['peek', 'pine'])).stdout.includes('no such command'));
  process.kill(Number(/session s(\d+)/.exec((await box.run(['peek', 'pine'])).stdout)[1]), 'SIGUSR2');
  expect(await prompted).toMatchObject({
    outcome: 'failed',
    message: expect.stringContaining('no such command'),
  });
  for (const time of [1, 2])
    expect(await box.prompt('/what'), `${time}`).toMatchObject({ outcome: 'failed' });
});

test('a command belongs to one profile', async () => {
  const box = withToy();
  for (const [name, names] of Object.entries({ zed: 'plaything', other: 'claude-code' }))
    fs.writeFileSync(
      `${box.catalog}/profiles/${name}.kdl`,
      `profile "${name}" { names "${names}"; box { first "^> " } }`,
    );
  expect((await box.json(['validate'])).issues.map(({ message }) => message.split(';')[0])).toEqual([
    '"claude-code" belongs to the profile claude',
    '"plaything" belongs to the profile toy',
  ]);
});

test('the screen that a program leaves behind takes no prompt', async () => {
  const box = withToy();
  box.declare('pine', 'command "toy; exec bash --norc"', 'env { PS1 "" }', 'stop-grace "1s"');
  await box.upOnce();
  expect(await box.prompt('leave')).toMatchObject({ typed: true });
  await until(async () => (await box.ok(['profile', 'explain', 'pine'])).activity.state === 'unknown');
  expect((await box.ok(['profile', 'explain', 'pine'])).box).toMatchObject({ holds: 'nothing' });
  expect(await box.json(['prompt', 'pine', 'touch ran', '--timeout', '2s'])).toMatchObject({ typed: false });
});

test('an edit is explained at once, and reaches the same keeper with the next launch', async () => {
  const box = withToy();
  box.declare('pine', 'argv "toy"', 'env { TOY_SIGN "»»" }');
  box.declare('oak', 'argv "toy"');
  await box.upOnce();
  await box.ok(['peek', 'pine', '--wait', '»»']);
  const explain = () => box.ok(['profile', 'explain', 'pine']);
  expect(await explain()).toMatchObject({
    profile: 'toy',
    isInUse: true,
    box: null,
    state: null,
    title: 'toy',
  });
  const keepers = box.keepers();

  fs.writeFileSync(box.profilePath, `// Only a comment.\n${PROFILE}`);
  expect(await explain()).toMatchObject({ isInUse: true });
  fs.writeFileSync(box.profilePath, PROFILE.replace('^>>', '^(>>|»»)'));
  expect(await explain()).toMatchObject({
    isInUse: false,
    activity: { state: 'unknown' },
    box: { rule: 'profiles/toy.kdl:3', firstRow: 1, holds: 'nothing' },
    state: { rule: 'profiles/toy.kdl:6', state: 'idle' },
  });
  expect((await box.run(['profile', 'explain', 'pine'])).stdout).toMatch(
    /^state +idle +\(profiles\/toy.kdl:6\)$/m,
  );
  expect(JSON.stringify(await box.task())).toContain('its profile has changed');

  await box.ok(['restart', 'pine']);
  expect(await box.prompt('one')).toMatchObject({ status: 'done' });
  expect(box.keepers()).toEqual(keepers);
});

test('a broken or deleted profile holds the next launch, and stops nothing', async () => {
  const box = withToy();
  box.declare('pine', 'argv "plaything"');
  await box.upOnce();
  await box.prompt('one');
  fs.writeFileSync(box.profilePath, PROFILE.slice(0, -3));
  expect(await box.json(['validate'])).toMatchObject({ exit: 1, errors: 1, agents: 1 });
  expect((await box.json(['restart', 'pine'])).message).toMatch(
    /Nothing was stopped.*its profile is broken.*toy.kdl/,
  );
  expect(await box.prompt('two')).toMatchObject({ status: 'done' });
  fs.rmSync(box.profilePath);
  expect((await box.json(['restart', 'pine'])).message).toMatch(/resume-failed.*toy.kdl, which is gone/);
  await box.ok(['restart', 'pine', '--fresh']);
});

test('a spec may name a profile, and is warned of what its program lacks', async () => {
  const box = withToy();
  const wishes = 'mcp #true; trust #true; sleep-after "1m"; auto-continue; budget { tokens 100 }';
  const spec = box.write(
    'agent.kdl',
    `agent "pine" { host "dev3"; argv "./wrapper"; adapter "toy"; ${wishes} }`,
  );
  await box.ok(['agent', 'publish', '--spec', spec, '--expect-absent']);
  const { issues } = await box.json(['validate']);
  const about = issues.filter(({ message }) => /tenure (cannot|does not know) .* toy/.test(message));
  expect(about.map(({ code }) => code).sort()).toEqual([
    'no-auto-continue',
    'no-conversation',
    'no-mcp',
    'no-trust',
    'unmeasurable-budget',
  ]);
  await box.ok(['agent', 'retire', 'pine']);
});
