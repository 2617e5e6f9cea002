// Neither gVisor nor Alpine is at hand, so each test gives the one sign by which tenure knows it.
import { expect, test } from 'vitest';
import { testWith } from '../../support/programs.js';
import { sandbox, task } from '../../support/sandbox.js';
import { failure } from '../../support/scenes.js';

test('where /proc shows no limits, the refusal names gVisor and not the hard limit', async () => {
  const box = sandbox();
  box.write('bin/limited', `#!/bin/sh\nexec prlimit --locks=5:5 "$@"\n`, 0o755);
  box.write(
    'no-limits.cjs',
    `const fs = require('fs'), { openSync } = fs;
    fs.openSync = (path, ...rest) => openSync(path === '/proc/self/limits' ? '/proc/self/none' : path, ...rest);`,
  );
  const up = async (env) =>
    JSON.parse((await box.spawn('limited', ['tenure', 'up', '--once', '--json'], { env }).done).stdout);
  const { code } = failure('tagging-unavailable');
  expect(await up({ NODE_OPTIONS: '--require ./no-limits.cjs' })).toMatchObject({
    code,
    message: expect.stringContaining('gVisor'),
  });
  expect(await up({})).toMatchObject({ code, message: expect.stringContaining('hard limit') });
});

testWith('cc')(
  "with musl and node-pty's ready-made binary, PTY tasks are held and exec tasks run",
  async () => {
    const box = sandbox();
    box.declare('pine', task('pty'), task('exec', 'side'));
    await box.sh('cc -shared -x c -o ld-musl-x86_64.so.1 /dev/null');
    const { changes } = await box.json(['up', '--once'], {
      env: { LD_PRELOAD: box.path('ld-musl-x86_64.so.1') },
    });
    expect(changes.toSorted((a, b) => a.runtimeId.localeCompare(b.runtimeId))).toMatchObject([
      { type: 'held', runtimeId: 'dev3.pine.main', message: expect.stringContaining('musl') },
      { type: 'launched', runtimeId: 'dev3.pine.side' },
    ]);
    await box.upOnce();
    await box.pid('pine');
  },
);
