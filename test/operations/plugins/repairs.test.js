import fs from 'node:fs';
import { expect, test } from 'vitest';
import { REPOSITORY, sandbox, task } from '../../support/sandbox.js';
import {
  currentOf,
  declareUser,
  folderOf,
  generationsOf,
  install,
  installWords,
  release,
  storePath,
  tamper,
} from './support.js';

const SCRIPT = '#!/bin/sh\necho guarded\n';

function declareGuarded(box, script, folder = '$TENURE_PLUGIN_GUARDS', ...nodes) {
  const settings = JSON.stringify({ Stop: [{ command: `"${folder}/${script}"` }] });
  const render = `render { json-upsert "s.json" #"${settings}"# arrays="merge" }`;
  box.declare('pine', 'plugin "guards"', task('exec'), render, ...nodes);
}

const faultsOf = async (box) =>
  (await box.json(['doctor'])).findings.filter(({ severity }) => severity === 'fault');

test.each([
  ['lacks a hook', { other: SCRIPT }, 'does not exist'],
  ['has a hook that cannot run', { stop: 'echo' }, 'is not executable'],
])('a version that %s is refused; if forced, it is told of and holds a launch', async (_, files, problem) => {
  const box = sandbox({ catalogName: 'my cat' });
  const first = await install(box, { stop: SCRIPT });
  declareGuarded(box, 'stop', '$MINE', 'env { MINE "$TENURE_PLUGIN_GUARDS" }');
  await box.upOnce();
  const cause = expect.stringContaining(`${storePath(box, 'guards/current/stop')} ${problem}`);
  const words = installWords(folderOf(box, files));
  const refused = { exit: 1, code: 'in-use', message: expect.stringContaining(`dev3.pine: stop ${problem}`) };
  expect(await box.json(words)).toMatchObject(refused);
  expect([currentOf(box), generationsOf(box)]).toEqual([first.generation, [first.generation]]);
  const second = await box.ok([...words, '--force']);
  expect(second.warnings).toEqual([cause]);
  const faults = await faultsOf(box);
  expect(faults).toMatchObject([{ code: 'missing-hook', agent: 'dev3.pine', message: cause }]);
  expect((await box.run(['restart', 'pine'])).stderr).toContain('Nothing was stopped');
  await box.ok(['down', '--catalog', box.catalog]);
  expect(await box.json(['up', '--once'])).toMatchObject({
    exit: 1,
    changes: [{ holdCode: 'missing-hook' }],
  });

  expect(await faultsOf(box)).toMatchObject([{ code: 'missing-hook', fix: faults[0].fix }]);
  await box.sh(faults[0].fix);
  expect(currentOf(box)).toBe(first.generation);
  await box.upOnce();
  expect(await faultsOf(box)).toEqual([]);
  const use = ['plugin', 'use', 'guards', second.generation];
  expect(await box.json(use)).toMatchObject(refused);
  await box.ok(['down', '--catalog', box.catalog]);
  expect((await box.ok(use)).warnings).toEqual([cause]);
});

test("a version whose packages are missing does not replace a running agent's hook", async () => {
  const box = sandbox();
  await install(box, { stop: SCRIPT });
  declareGuarded(box, 'stop');
  await box.upOnce();
  const files = { stop: SCRIPT, 'package.json': { dependencies: { dep: '1.0.0' } } };
  expect(await box.json(installWords(folderOf(box, files)))).toMatchObject({ code: 'in-use' });
  const whole = { ...files, 'node_modules/dep/package.json': { version: '1.0.0' } };
  expect(await install(box, whole)).toMatchObject({ status: 'installed', warnings: [] });
});

test('a repair keeps the files that it replaces', async () => {
  const box = sandbox();
  const { path } = await install(box, release(1));
  tamper(`${path}/hook`, 'my fix');
  box.write(`${path}/state/notes`, 'mine');
  const folder = (await install(box, release(1))).warnings[0].split('kept in ')[1];
  expect([box.read(`${folder}/hook`), box.read(`${folder}/state/notes`)]).toEqual(['my fix', 'mine']);
  fs.rmSync(`${path}/hook`);
  expect(await install(box, release(1))).toMatchObject({ status: 'repaired', warnings: [] });
});

test('a live agent is judged by what was rendered for it, not by its newer spec', async () => {
  const box = sandbox();
  await install(box, { stop: SCRIPT });
  declareGuarded(box, 'stop');
  await box.upOnce();
  declareGuarded(box, 'stop.sh');
  expect((await box.ok([...installWords(folderOf(box, { 'stop.sh': SCRIPT })), '--force'])).warnings).toEqual(
    [expect.stringContaining('/stop does')],
  );
  expect(await faultsOf(box)).toMatchObject([{ code: 'missing-hook' }]);
  await box.ok(['restart', 'pine']);
  expect(await faultsOf(box)).toEqual([]);
  const { Stop } = JSON.parse(box.read(box.seat('pine', 's.json')));
  expect(await box.sh(Stop.map(({ command }) => command).join('\n'))).toBe('guarded\n');
});

test("doctor follows the supervisor's $ST_HOOKS, not its own", async () => {
  const box = sandbox();
  await install(box, release(1));
  const script = box.write('hooks/stop', SCRIPT, 0o755);
  declareGuarded(box, 'stop', '$ST_HOOKS');
  await box.ok(['up', '--once'], { env: { ST_HOOKS: box.path('hooks') } });
  await box.ok(['doctor'], { env: { ST_HOOKS: '/nonexistent' } });
  fs.rmSync(script);
  expect(await faultsOf(box)).toMatchObject([
    { code: 'missing-hook', message: expect.stringContaining(script) },
  ]);
});

test.each(['my cat', "pine's (cat)"])("the docs' examples run in a catalog named %s", async (catalogName) => {
  const box = sandbox({ catalogName });
  const exampleIn = (page) =>
    /```kdl\n(agent "pine" \{\n {2}workspace .*\n {2}plugin "guards"[^`]*)```/.exec(
      fs.readFileSync(`${REPOSITORY}docs/reference/${page}`, 'utf8'),
    )[1];
  await install(box, {
    stop: SCRIPT,
    start: '#!/bin/sh\necho $$ >> "$TENURE_SEAT/main.pids"; exec sleep 600\n',
  });
  box.write(`${box.catalog}/_templates/reviewer.md`, '');
  const path = box.write('home/code/pine/.claude/settings.local.json', '{"hooks": {"Stop": ["mine"]}}');
  box.write(box.seat('pine', 'agent.kdl'), exampleIn('spec.md'));
  await box.ok(['up', '--materialize-only']);
  const [mine, added] = JSON.parse(box.read(path)).hooks.Stop;
  expect([mine, await box.sh(added.hooks[0].command)]).toEqual(['mine', 'guarded\n']);
  box.write(box.seat('pine', 'agent.kdl'), exampleIn('plugins.md'));
  await box.upOnce();
  await box.pid('pine');
});

test.each([
  ['is gone', () => undefined],
  ['leads out of the store', (link) => fs.symlinkSync('/nonexistent', link)],
  ['has become a folder', (link) => fs.mkdirSync(link)],
])('when the current link %s, the hold and doctor give the plugin use that restores it', async (_, spoil) => {
  const box = sandbox();
  const chosen = await install(box, release(1));
  await install(box, release(2));
  await box.ok(['plugin', 'use', 'guards', chosen.generation]);
  declareUser(box, 'oak');
  await box.upOnce();
  declareUser(box, 'pine');
  fs.unlinkSync(storePath(box, 'guards/current'));
  spoil(storePath(box, 'guards/current'));

  const { hold } = await box.row('dev3.pine.main');
  expect(hold.message).toContain(`plugin use guards ${chosen.generation}`);
  const { findings } = await box.json(['doctor']);
  expect(findings.filter(({ agent }) => agent).map(({ fix }) => fix)).toEqual([
    hold.plugin.fix,
    hold.plugin.fix,
  ]);
  await box.sh(hold.plugin.fix);
  await box.upOnce();
  expect(currentOf(box)).toBe(chosen.generation);
});

// It takes the npm on PATH. A local tarball stands in for a registry.
test.each(['npm-shrinkwrap.json', 'package-lock.json'])(
  'the advice for a plugin torn from its %s works',
  async (lock) => {
    const box = sandbox({
      env: { npm_config_offline: 'true', npm_config_audit: 'false', npm_config_update_notifier: 'false' },
    });
    const folder = folderOf(box, { 'package.json': { dependencies: { dep: 'file:dep.tgz' } } });
    box.write('package/package.json', JSON.stringify({ name: 'dep', version: '1.0.0' }));
    await box.sh(`tar czf '${folder}/dep.tgz' package; cd '${folder}'; npm install`);
    fs.renameSync(`${folder}/package-lock.json`, `${folder}/${lock}`);
    fs.writeFileSync(
      `${folder}/node_modules/dep/package.json`,
      JSON.stringify({ name: 'dep', version: '1.1.0' }),
    );
    await box.ok(installWords(folder));
    const [{ problem }] = (await box.json(['plugin', 'verify'])).checks;
    expect(problem.code).toBe('torn');
    await box.sh(problem.plugin.fix);
    await box.ok(['plugin', 'verify']);
    expect(fs.readdirSync(folder)).not.toContain('npm-shrinkwrap.json');
  },
);
