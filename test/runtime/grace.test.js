import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { withoutWaitingShell } from '../../src/supervisor/launch/waiting-shell.js';
import { isAlive, statOf, until } from '../support/processes.js';
import { testWith } from '../support/programs.js';
import { KINDS, sandbox, task } from '../support/sandbox.js';

// It needs a second, and its terminal, to save. A hang-up kills it.
const SAVER = `#!/usr/bin/env node
const fs = require('fs');
for (const name of ['SIGTERM', 'SIGINT', 'SIGUSR2'])
  process.on(name, () => setTimeout(() => (fs.writeSync(1, 'saving'), fs.appendFileSync('saved', name), process.exit()), 1000));
fs.appendFileSync('main.pids', process.pid + '\\n');
setInterval(() => {}, 1000);
`;

async function saving(...nodes) {
  const box = sandbox();
  box.write(box.seat('pine', 'saver'), SAVER, 0o755);
  box.write(box.seat('pine', 'package.json'), '{ "scripts": { "start": "./saver; touch next" } }');
  box.write(
    box.seat('pine', 'wrapper'),
    '#!/bin/bash\ntrap "echo trap >> saved" EXIT\n./saver\ntouch next\n',
    0o755,
  );
  // No stop here may need its grace.
  box.declare('pine', 'stop-grace "1h"', 'env { npm_config_update_notifier "false" }', ...nodes);
  await box.upOnce();
  return Object.assign(box, { file: (name) => box.read(box.seat('pine', name)) });
}

test.each([
  ['command "./saver"'],
  ['command "cd . && ./saver; touch next"'],
  ['command "while :; do ./saver; touch next; done"'],
  ['command "./saver & wait"'],
  ['command "sleep 600 | (./saver; touch next)"'],
  ['argv "sh" "-c" "sh -c ./saver; touch next"'],
  ['command "./saver 2>&1 | cat | tee out; touch next"'],
  ['command "./saver | sleep 600; touch next"'],
  ['command "trap exit TERM; ./saver & wait"'],
  ['argv "npm" "start"'],
  ['argv "./wrapper"', 'trap\n'],
])('a program under %s has its grace, and nothing starts after it', async (program, more = '') => {
  const box = await saving(program);
  await box.pid('pine');
  await box.ok(['agent', 'retire', 'pine', '--wait']);
  expect([box.file('saved'), box.file('next')]).toEqual([`SIGTERM${more}`, undefined]);
});

test('a program that ignores the signal is not hung up either', async () => {
  const box = await saving(
    `command "(trap '' TERM; echo 1 >> main.pids; until [ -e go ]; do sleep 0.05; done; echo ok > saved); true"`,
  );
  await box.pid('pine');
  const retiring = box.start(['agent', 'retire', 'pine', '--wait']);
  await box.untilRow('dev3.pine', 'stopping');
  box.write(box.seat('pine', 'go'), '');
  expect([(await retiring.done).code, box.file('saved')]).toEqual([0, 'ok\n']);
});

// dash blocks every signal for an instant round each command. The second shell blocks one for good, and is no more interactive.
test.each(['sh', 'env --block-signal=TTOU bash'])(
  "a shell's trap runs in time if only that ends its program, under %s",
  async (shell) => {
    const program =
      'trap : TERM; echo 1 >> main.pids; until [ -e told ]; do sleep 0.05; done; echo ok > saved';
    const box = await saving(
      task(
        'pty',
        'main',
        `trap 'touch told; wait' TERM; ${shell} -c '${program}' & wait`,
        'stop-grace "12s"',
      ),
    );
    await box.pid('pine');
    await box.ok(['agent', 'retire', 'pine', '--wait']);
    expect(box.file('saved')).toBe('ok\n');
  },
);

test.each([
  ['exits at once', 'process.exit()'],
  ['waits', ''],
])('a program has its grace under a Node script that handles the signal and %s', async (_, handler) => {
  const script = `process.on('SIGTERM', () => {${handler}}); child_process.spawn('./saver', { stdio: 'inherit' })`;
  const box = await saving(`argv "node" "-e" "${script}"`);
  await box.pid('pine');
  await box.ok(['agent', 'retire', 'pine', '--wait']);
  expect(box.file('saved')).toBe('SIGTERM');
});

test('a stop whose command was killed is finished by a supervisor, with the paused shell', async () => {
  const box = await saving('command "./saver; touch next"');
  const shell = statOf(await box.pid('pine')).parent;
  const retiring = box.start(['agent', 'retire', 'pine', '--wait']);
  await until(() => box.read(box.hostPath('journal.jsonl')).includes('SIGTERM'));
  await retiring.stop('SIGKILL');
  await box.supervise();
  await until(() => !isAlive(shell));
  expect([box.file('saved'), box.file('next')]).toEqual(['SIGTERM', undefined]);
});

for (const [shell, settings, text] of [
  ['bash', '.bashrc', 'HISTFILE=~/history'],
  ['zsh', '.zshrc', 'HISTFILE=~/history SAVEHIST=9'],
])
  testWith(shell)(`an interactive ${shell} lets its job save, and exits with its history`, async () => {
    const box = await saving(`argv "sh" "-c" "echo '${text}' > ~/${settings}; exec ${shell}"`);
    await box.ok(['send', 'pine', './saver; touch next', '--key', 'enter']);
    await box.pid('pine');
    await box.ok(['agent', 'retire', 'pine', '--wait']);
    expect([box.file('saved'), box.file('next'), box.read('home/history')]).toEqual([
      'SIGTERM',
      undefined,
      './saver; touch next\n',
    ]);
  });

test.each(KINDS)(
  'stop-signal chooses the first signal of a %s task, also once its spec is gone',
  async (kind) => {
    const box = await saving(
      'stop-signal "usr2"',
      task(kind, 'main', './saver; touch next', 'stop-signal "SIGINT"'),
    );
    await box.pid('pine');
    box.declare('pine', 'stop-signal "usr2"', task(kind, 'main', './saver; touch next'));
    await box.ok(['restart', 'pine']);
    await box.pid('pine', 'main', 2);
    await box.sh(`rm ${box.seat('pine', 'agent.kdl')}`);
    await box.ok(['down', '--catalog', box.catalog]);
    expect([box.file('saved'), box.file('next')]).toEqual(['SIGUSR2SIGUSR2', undefined]);
  },
);

test('stop-signal takes only a signal that ends a program', async () => {
  const box = sandbox();
  box.declare('pine', 'stop-signal "SIGSTOP"', task('exec'));
  expect((await box.json(['validate'])).issues).toMatchObject([
    { message: expect.stringContaining('SIGINT') },
  ]);
});

test.each([
  ['PROGRAM', true],
  ['cd / && A="x; y" PROGRAM 2>&1', true],
  ['false || true\nPROGRAM "${HOME}"', true],
  ['PROGRAM | cat', false],
  ['PROGRAM; echo "a\\tb"', false],
  ['trap "echo done" EXIT; PROGRAM', false],
  ['f() { PROGRAM; }; f', false],
  ['for i in 1 2; do PROGRAM; done', false],
  ['! PROGRAM', false],
])('under systemd, %j does the same with its shell replaced: %s', (written, isReplaced) => {
  const command = written.replace('PROGRAM', () => `sh -c 'echo $A; echo $$ >&3; exit 3'`);
  const [before, after] = [command, withoutWaitingShell(command)].map((script) =>
    spawnSync('sh', ['-c', script], { encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe', 'pipe'] }),
  );
  expect([after.status, after.stdout, after.stderr]).toEqual([before.status, before.stdout, '']);
  expect(Number(after.output[3]) === after.pid).toBe(isReplaced);
});
