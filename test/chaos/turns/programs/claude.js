import { markOf } from '../marks.js';
import { fromSign, own, stall, twoQuestions } from './steps.js';

export const boxOf = (lines) => fromSign(lines, /^❯/);
export const hint = /^Try "/;
export const commands = [
  '/clear',
  '/clear',
  '/compact',
  '/context',
  '/help',
  `/rename ${'n'.repeat(80)}`,
  '/nothing',
];
export const job = (command) => own('Bash', { command, run_in_background: true });
// It has usage limits only with a subscription.
export const tooMany = { status: 429, retryAfter: '3600' };
export const modeKeys = ['shift-tab'];
export const mode = /\b((?:plan|auto|manual) mode|accept edits) on\b/;
export const unsafeMode = 'auto mode';
// It draws in two ways. Left to itself, it changes to the second after a few kills.
export const nodes = (index) => [`env { CLAUDE_CODE_NO_FLICKER "${Math.ceil(index / 2) % 2}" }`];

export const plans = {
  'stop short': { weight: 1, steps: () => [{ isShort: true }] },
  'two questions': twoQuestions('AskUserQuestion', { multiSelect: false }, { multiSelect: true }),
  subagent: {
    weight: 2,
    awaitsReport: true,
    steps: ({ random, helper }) => [
      own('Agent', {
        description: 'Help',
        prompt: markOf(helper([stall(random)])),
        run_in_background: random.chance(0.7),
      }),
    ],
  },
};
