import { fromSign, own, twoQuestions } from './steps.js';

/** Earlier prompts look the same, but stand above the rule. */
export function boxOf(lines) {
  const rule = lines.findLastIndex((line) => /^─+$/.test(line));
  return rule < 0 ? undefined : fromSign(lines.slice(rule), /^ [>*]/);
}

export const hint = /^Type your message/;
export const commands = ['/clear', '/clear', '/compress', '/stats', '/about', '/model'];
export const job = (command) =>
  own('run_shell_command', { command, description: 'A job', is_background: true });
// After a 429 or a 5xx it tries again for ever.
export const tooMany = { status: 408 };
export const modeKeys = ['shift-tab', 'shift-tab', 'shift-tab'];

export const plans = {
  'two questions': twoQuestions('ask_user', { type: 'choice' }, { type: 'choice', multiSelect: true }),
};
export const staysAwake = {
  after: ({ text }) => /^\s*[/?]/.test(text),
  reason: /a prompt that starts with \/ or/,
};
