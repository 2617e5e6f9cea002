import { markOf } from '../marks.js';
import { own, stall, twoQuestions } from './steps.js';

/** A panel may stand to the right of the box. */
export function boxOf(lines) {
  const bottom = lines.findLastIndex((line) => /^ +╹/.test(line));
  if (bottom < 0) return undefined;
  const [border, indent] = /^( +)╹▀*/.exec(lines[bottom]);
  const above = lines.findLastIndex((line, row) => row < bottom && line[indent.length] !== '┃');
  return lines.slice(above + 2, bottom).map((line) => line.slice(indent.length + 1, border.length));
}

export const hint = /^Ask anything/;
export const commands = ['/new', '/new', '/compact', '/status', '/models', '/help'];
export const tooMany = { status: 429, retryAfter: '0' };
export const stopKeys = ['escape', 'escape'];
export const modeKeys = ['tab', 'tab'];

export const plans = {
  'two questions': twoQuestions('question', {}, { multiple: true }),
  subagent: {
    weight: 2,
    awaitsReport: true,
    steps: ({ random, helper }) => [
      own('task', { description: 'Help', prompt: markOf(helper([stall(random)])), subagent_type: 'general' }),
    ],
  },
};
