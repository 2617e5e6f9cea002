import fs from 'node:fs';
import { LISTENS, office } from '../mail/support.js';

/** pine runs a program that reports its state, works while it is held, and exits at a line with "crash". */
export function listener() {
  const box = office();
  box.declare('pine', LISTENS, 'restart { delay "0s" }');
  box.write(box.seat('pine', 'fatal'), 'crash');
  return Object.assign(box, {
    hold: () => box.write(box.seat('pine', 'busy'), ''),
    release: () => fs.rmSync(box.seat('pine', 'busy')),
    queue: async (text) => (await box.ok(['prompt', 'pine', text, '--queue'])).promptId,
    outcome: (promptId) => box.json(['wait', 'pine', '--prompt', promptId]),
    waiting: async () => (await box.ok(['queue', 'ls', 'pine'])).prompts.map(({ text }) => text),
    pine: async () => (await box.ok(['ls'])).agents.find(({ identity }) => identity === 'dev3.pine'),
    promptFiles: () => fs.readdirSync(box.hostPath('prompts/pine/agent')),
  });
}
