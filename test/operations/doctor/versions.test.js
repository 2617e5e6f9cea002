import fs from 'node:fs';
import { expect, test } from 'vitest';
import { PINNED } from '../../run/real-agents.js';
import { commandOf, processesIn, until } from '../../support/processes.js';
import { sandbox } from '../../support/sandbox.js';

const [, TESTED] = PINNED.codex;
const saying = (text) => expect.stringContaining(text);

function withCodex(onVersion, path = 'bin/codex') {
  const box = sandbox();
  const script = `#!/bin/sh\ncase $1 in --version) ${onVersion};; --help) echo --no-daemon resume;; *) sleep 600;; esac\n`;
  box.write(path, script, 0o755);
  const findings = async () =>
    (await box.json(['doctor'])).findings.filter(({ code }) => code.endsWith('-version'));
  return Object.assign(box, { findings });
}

test.each([
  ['the tested one', TESTED, []],
  ['an older one, though its text sorts later', '0.99.9', []],
  ['a newer one', '0.1000.0', ['untested-version']],
  ["a newer one's preview", '10.0.0-alpha.1', ['untested-version']],
  ['one that prints no version', 'unreleased', ['unknown-version']],
])('doctor judges %s', async (_, version, codes) => {
  const box = withCodex(`echo codex-cli ${version}`);
  box.declare('pine', 'argv "codex"');
  expect((await box.findings()).map(({ code }) => code)).toEqual(codes);
});

test("each installation that is in use is named once, until the catalog's profile covers it", async () => {
  const box = withCodex('echo asked >> $HOME/asked; echo 9.0.0');
  box.write('bin/claude', '#!/bin/sh\necho 99.0.0\n', 0o755);
  box.write('home/own/codex', '#!/bin/sh\necho 9.1.0\n', 0o755);
  box.declare('ash', 'argv "codex"');
  box.declare('elm', 'command "cd . && codex"');
  box.declare('oak', 'argv "codex"', 'env { PATH "$HOME/own:$PATH" }');
  box.declare('retired', 'argv "claude"', 'retired #true');
  expect(await box.findings()).toMatchObject([
    {
      severity: 'warn',
      message: saying(`Codex 9.0.0, at ${box.path('bin/codex')}, is newer than ${TESTED}`),
      fix: saying('profile explain dev3.ash'),
    },
    { message: saying('Codex 9.1.0') },
  ]);
  expect(box.read('home/asked')).toBe('asked\n');
  box.write(`${box.catalog}/profiles/codex.kdl`, 'profile "codex" { tested "9.1.0"; }\n');
  expect(await box.findings()).toEqual([]);
});

test('the version of an npm package is read without running it', async () => {
  const box = withCodex('exit 1', 'node_modules/@openai/codex/bin/codex.js');
  box.write('node_modules/@openai/codex/package.json', '{"name": "@openai/codex", "version": "9.0.0"}');
  fs.symlinkSync(box.path('node_modules/@openai/codex/bin/codex.js'), box.path('bin/codex'));
  box.declare('pine', 'argv "codex"');
  expect(await box.findings()).toMatchObject([{ message: saying('Codex 9.0.0') }]);
});

test('behind a wrapper, the version is unknown until the program runs', async () => {
  const box = withCodex('echo 9.0.0', 'elsewhere/codex');
  box.write('bin/wrapper', `#!/bin/sh\nexec ${box.path('elsewhere/codex')} "$@"\n`, 0o755);
  box.declare('pine', 'argv "wrapper"', 'adapter "codex"', `env { PATH "${box.path('bin')}:/bin" }`);
  expect(await box.findings()).toMatchObject([{ code: 'unknown-version', agent: 'dev3.pine' }]);
  await box.upOnce();
  await until(() => processesIn(box.root).some((pid) => commandOf(pid) === 'sleep 600'));
  expect(await box.findings()).toMatchObject([
    { code: 'untested-version', message: saying('elsewhere/codex') },
  ]);
});

test('a program that hangs is ended, and its version is unknown', async () => {
  const box = withCodex('sleep 600');
  box.declare('pine', 'argv "codex"');
  expect(await box.findings()).toMatchObject([{ code: 'unknown-version', message: saying('did not end') }]);
  await until(() => !processesIn(box.root).some((pid) => commandOf(pid) === 'sleep 600'));
});
