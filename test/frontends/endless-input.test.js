import { expect, test } from 'vitest';
import { CLI, resultOf, sandbox, task } from '../support/sandbox.js';

test.each(['prompt pine', 'send pine', 'new oak'])(
  '%s refuses a standard input that has no end',
  async (words) => {
    const box = sandbox();
    box.declare('pine', task('pty'));
    await box.upOnce();
    await box.sh(
      'git init -q; git -c user.name=A -c user.email=a@example.invalid commit -q --allow-empty -m first',
    );
    const command = `'${process.execPath}' --max-old-space-size=100 '${CLI}' ${words} --json --stdin`;
    const script = `yes | ${command} ${words.startsWith('new') ? '-- cat' : ''}`;
    expect(resultOf(await box.spawn('sh', ['-c', script]).done)).toMatchObject({
      status: 'error',
      message: expect.stringMatching(/KiB|MiB/),
    });
  },
);
