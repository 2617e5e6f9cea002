import { expect } from 'vitest';
import { testWith } from '../../support/programs.js';
import { sandbox } from '../../support/sandbox.js';
import { compareWithTmux } from '../../support/tmux.js';

const TEXT = Array.from(
  { length: 200 },
  (_, n) => `line ${n}\t✅ 漢字 e\u0301 ${'word '.repeat(n % 30)}\n`,
).join('');

// Each step is what to send, and what the screen then shows.
for (const [program, command, steps] of [
  [
    'vim',
    'vim -u DEFAULTS -i NONE -n text',
    [
      ['', 'line 1'],
      ['120G', 'line 119'],
      [':vsplit | set number\r5ddOnew\x1b', 'new'],
      ['\x15\x15:echo "the" "end"\r', 'the end'],
    ],
  ],
  [
    'less',
    'less text',
    [
      ['', 'line 1'],
      ['/line 150\r', 'line 151'],
      ['kkk', 'line 149'],
      ['-S\rG', '(END)'],
    ],
  ],
  [
    'htop',
    'htop -d 100',
    [
      ['', 'Quit'],
      ['h', 'lsof'],
      ['qS', 'Categories'],
    ],
  ],
])
  testWith('tmux', program)(`peek shows ${program} as tmux does`, async () => {
    const box = sandbox();
    box.write(box.seat('pine', 'text'), TEXT);
    box.declare('pine', `command "${command}"`);
    await box.upOnce();
    for (const [keys, shown] of steps) {
      if (keys) await box.ok(['send', 'pine', '--', keys]);
      await box.ok(['peek', 'pine', '--wait', shown]);
      expect(await compareWithTmux(box, 'dev3.pine'), shown).toEqual([]);
    }
  });
