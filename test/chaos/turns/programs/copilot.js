import { markOf } from '../marks.js';
import { own, stall } from './steps.js';

export function boxOf(lines) {
  const top = lines.findLastIndex((line) => line.startsWith('╻'));
  // A question borrows the box for its answer.
  return top < 0 || lines[top - 1]?.startsWith('─')
    ? undefined
    : lines.slice(top + 1).map((line) => line.replace(/^┃/, ''));
}
export const commands = ['/clear', '/new', '/compact', '/context', '/usage', '/nothing'];
export const job = (command) => own('bash', { command, description: 'A job', mode: 'async' });
export const tooMany = { status: 429, retryAfter: '3600' };
// Two Escapes that find the turn over open a menu that rewinds the conversation.
export const stopKeys = ['ctrl-c'];
// A kill in the middle of a change of mode has the next launch start in another.
export const staysAwake = {
  after: ({ plan, name }) => plan === 'subagent' || name === 'change the mode',
  reason: /a subagent that it can still write to|a mode that was chosen since its launch/,
};
export const modeKeys = ['shift-tab', 'shift-tab', 'shift-tab'];

export const plans = {
  subagent: {
    weight: 2,
    awaitsReport: true,
    steps: ({ random, helper, number }) => [
      own('task', {
        name: `help-${number}`,
        description: 'Help',
        prompt: markOf(helper([stall(random)])),
        agent_type: 'general-purpose',
        mode: random.chance(0.6) ? 'background' : 'sync',
      }),
    ],
  },
};
