import fs from 'node:fs';
import { expect, test } from 'vitest';
import { unitText } from '../../../src/operations/service/unit-file.js';
import { isAlive, until } from '../../support/processes.js';
import { testWith } from '../../support/programs.js';
import { CLI, sandbox, task } from '../../support/sandbox.js';
import { failure, kill } from '../../support/scenes.js';

const ODD = `a "b" 'c' \\d %h $HOME \${X} ; é\ttab\nline #`;
const UNIT = 'home/.config/systemd/user/tenure.service';

/** systemd in this sandbox is a script that notes its arguments. */
function withFakeSystemctl(options) {
  const box = sandbox(options);
  box.write(
    'bin/systemctl',
    `#!/bin/sh\necho "$*" >> '${box.path('calls')}'\ntest ! -e '${box.path('broken')}'\n`,
    0o755,
  );
  return box;
}

async function verify(box, text) {
  const env = { XDG_RUNTIME_DIR: box.root };
  return box.spawn('systemd-analyze', ['--user', 'verify', box.write('tenure.service', text)], { env }).done;
}

testWith('systemd-analyze')('systemd accepts the unit, whatever its paths hold', async () => {
  const box = sandbox({ catalogName: ODD });
  const { text } = await box.ok(['service', 'print'], { env: { PATH: `/usr/bin:/${ODD}` } });
  expect(await verify(box, text)).toMatchObject({ code: 0, stderr: '' });
  const oddNode = unitText({
    node: box.path(ODD, 'node'),
    script: ODD,
    catalog: ODD,
    host: 'h%$',
    searchPath: ODD,
  });
  expect(await verify(box, oddNode)).toMatchObject({ code: 0, stderr: '' });
  expect((await verify(box, text.replace('ExecStart=', 'ExecStart="'))).code).not.toBe(0);
});

test("restarting the unit's command, or the kernel killing one task, ends no other task", async () => {
  const box = sandbox({ catalogName: ODD });
  box.declare('pine', task('pty'), task('exec', 'side'));
  const { text } = await box.ok(['service', 'print']);
  // With these two settings systemd signals the main process and nothing else, as is done below.
  expect(text).toMatch(/^KillMode=process\nOOMPolicy=continue$/m);
  const unescape = (word) =>
    word.replace(/\\x(..)|\\(.)|(%)%|(\$)\$/g, (_, hex, ...rest) =>
      hex ? String.fromCharCode(parseInt(hex, 16)) : rest.find(Boolean),
    );
  const [node, ...args] = [.../^ExecStart=(.*)$/m.exec(text)[1].matchAll(/"((?:\\.|[^"])*)"|(\S+)/g)].map(
    ([, quoted, bare]) => bare ?? unescape(quoted),
  );
  expect(args.slice(-6)).toEqual([CLI, 'up', '--catalog', box.catalog, '--host', 'dev3']);

  const first = box.spawn(node, args);
  const [main, side] = [await box.pid('pine'), await box.pid('pine', 'side')];
  await first.stop();
  const second = box.spawn(node, args);
  await until(() => second.stdout.includes('adopted'));
  await kill(side);
  await box.pid('pine', 'side', 2);
  expect(isAlive(main)).toBe(true);
});

testWith('systemd-analyze')(
  '--serve adds a unit that systemd accepts, and an install without it takes that away',
  async () => {
    const box = withFakeSystemctl({ catalogName: ODD });
    const cwd = box.path('my "100%" project');
    await box.sh('git init -q "$REPO"', { env: { REPO: cwd } });
    const flags = ['--serve', '--read-only', '--public-url', 'https://desk.example.invalid'];
    const { serve } = await box.ok(['service', 'install', ...flags], { cwd });
    expect(box.read(serve.path)).toMatch(
      / serve --no-link "--read-only" "--public-url=https:[^]*^WorkingDirectory=-.*100%%/m,
    );
    expect(await verify(box, serve.text)).toMatchObject({ code: 0, stderr: '' });
    expect(box.read('calls')).toContain('restart tenure.serve.service');
    expect(await box.ok(['service', 'install', ...flags], { cwd })).toMatchObject({ status: 'unchanged' });
    expect(await box.json(['service', 'install', '--read-only'])).toMatchObject({ code: 'usage' });

    for (const command of ['install', 'uninstall']) {
      await box.ok(['service', 'install', '--serve']);
      box.write('calls', '');
      expect(await box.ok(['service', command])).toMatchObject({ status: `${command}ed` });
      expect([box.read(serve.path), box.read('calls')]).toEqual([
        undefined,
        expect.stringContaining('disable --now tenure.serve.service'),
      ]);
    }
  },
);

test('install and uninstall drive systemctl, and can be repeated', async () => {
  const box = withFakeSystemctl();
  const installed = await box.ok(['service', 'install']);
  expect(installed).toMatchObject({ status: 'installed', path: box.path(UNIT), text: box.read(UNIT) });
  expect(await box.ok(['service', 'install', '--file-only'])).toMatchObject({ status: 'unchanged' });
  expect(await box.ok(['service', 'uninstall'])).toMatchObject({ status: 'uninstalled' });
  expect(await box.ok(['service', 'uninstall'])).toMatchObject({ status: 'unchanged' });
  const calls = [
    'daemon-reload',
    'enable tenure.service',
    'restart tenure.service',
    'disable --now tenure.service',
    'daemon-reload',
  ];
  expect([box.read('calls'), box.read(UNIT)]).toEqual([
    calls.map((call) => `--user ${call}\n`).join(''),
    undefined,
  ]);
});

test("a failing systemctl is an error, and nobody else's unit is replaced or removed", async () => {
  const box = withFakeSystemctl();
  box.write('broken', '');
  expect(await box.json(['service', 'install'])).toMatchObject(failure('io'));
  fs.rmSync(box.path('broken'));
  expect(await box.json(['service', 'install', '--host', 'dev4'])).toMatchObject(failure('already-exists'));
  expect(await box.ok(['service', 'install', '--host', 'dev4', '--name', 'two'])).toMatchObject({
    unit: 'tenure-two.service',
  });
  expect(await box.json(['service', 'uninstall', '--host', 'dev4'])).toMatchObject(failure('not-found'));
  box.write(UNIT, '[Service]\n');
  for (const verb of ['install', 'uninstall'])
    expect(await box.json(['service', verb])).toMatchObject(failure('managed'));
  expect(box.read(UNIT)).toBe('[Service]\n');
});
