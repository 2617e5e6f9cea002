import { markOf } from '../marks.js';
import { COLOURS, fromSign, own, stall } from './steps.js';

// It draws Braille dots as stars in its blank cells.
export const boxOf = (lines) =>
  fromSign(
    lines.map((line) => line.replace(/[\u2800-\u28ff]/g, ' ')),
    /^[›»]/,
  );
export const hint = /^Ask Codex/;
export const commands = ['/clear', '/new', '/compact', '/status', '/ps', '/model', '/nothing'];
export const job = (command) => own('exec_command', { cmd: command, yield_time_ms: 250 });
export const tooMany = { status: 429 };
export const usageLimit = (resetsAt) => ({ limit: { resetsAt } });
// Outside plan mode a question is refused, and the turn goes on.
export const modeKeys = ['shift-tab'];

export const plans = {
  'late question': {
    weight: 2,
    asks: true,
    takesNextPrompt: true,
    mayFail: true,
    steps: ({ number }) => [
      own('request_user_input_async', { questions: [{ title: `Colour ${number}?`, options: COLOURS }] }),
      { isInterim: true },
    ],
  },
  subagent: {
    weight: 1,
    steps: ({ random, helper, number }) => [
      own('collaboration.spawn_agent', {
        task_name: `help_${number}`,
        message: markOf(helper([stall(random)])),
        fork_turns: 'none',
      }),
      ...(random.chance(0.5) ? [own('collaboration.wait_agent', { timeout_ms: 10_000 })] : []),
    ],
  },
};
