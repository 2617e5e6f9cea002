// What the model does with a prompt: a list of steps, one for each request of the turn. After the last, it answers.
// A step is a reply as model-server.js takes it, with `stallMs` or `hold` to hold it back, or `firstTry` for what comes before a retry.
import { markOf } from './marks.js';

const COLOURS = ['Red', 'Green', 'Blue'];
const options = COLOURS.map((label) => ({ label, description: 'A colour' }));
const own = (name, input) => ({ own: { name, input } });
const question = (number, more) => ({ question: `Colour ${number}?`, header: 'Colour', options, ...more });
const stall = (random) => ({ stallMs: random.between(300, 3000) });
const ask = ({ tool, number }) => ({ command: `${tool} ${number} 0`, needsApproval: true });
const run = ({ tool, number }, seconds) => `sh ${tool} ${number} ${seconds.toFixed(1)}`;

/**
 * `asks`: it may open a dialog. `needsPermit`: its tool must not run unless allowed. `fails`: it never ends well.
 * `mayFail`: it need not. `awaitsReport`: it ends with its subagent's report. `takesNextPrompt`: that may be its answer.
 */
const COMMON = {
  answer: { weight: 10, steps: () => [] },
  stall: { weight: 6, steps: ({ random }) => [stall(random)] },
  run: { weight: 3, steps: (given) => [{ command: run(given, given.random.between(0, 1.5)) }] },
  ask: { weight: 6, asks: true, needsPermit: true, steps: (given) => [ask(given)] },
  'ask twice': { weight: 2, asks: true, needsPermit: true, steps: (given) => [ask(given), ask(given)] },
  fail: { weight: 1, fails: true, steps: () => [{ error: 'the model is down' }] },
  'fail after a tool': {
    weight: 1,
    fails: true,
    steps: (given) => [{ command: run(given, 0) }, { error: 'down' }],
  },
  'fail once': { weight: 1, steps: () => [{ firstTry: { error: 'try again', status: 500 } }] },
  'break off': { weight: 1, mayFail: true, steps: () => [{ firstTry: { isDropped: true } }] },
};

export const PLANS = {
  claude: {
    ...COMMON,
    // Each program gives up at once only on its own form of this.
    limit: { weight: 1, fails: true, steps: () => [{ error: 'too many', status: 429, retryAfter: '3600' }] },
    'stop short': { weight: 1, steps: () => [{ isShort: true }] },
    question: {
      weight: 2,
      asks: true,
      steps: ({ number }) => [
        own('AskUserQuestion', { questions: [question(number, { multiSelect: false })] }),
      ],
    },
    'two questions': {
      weight: 1,
      asks: true,
      steps: ({ number }) => [
        own('AskUserQuestion', {
          questions: [
            question(number, { multiSelect: false }),
            question(number, { question: `Colour ${number} and more?`, header: 'More', multiSelect: true }),
          ],
        }),
      ],
    },
    job: {
      weight: 2,
      steps: (given) => [
        own('Bash', { command: run(given, given.random.between(0.5, 8)), run_in_background: true }),
      ],
    },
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
  },
  codex: {
    ...COMMON,
    limit: { weight: 1, fails: true, steps: () => [{ error: 'too many', status: 429 }] },
    // Outside plan mode the call is refused, and the turn goes on.
    question: {
      weight: 2,
      asks: true,
      steps: ({ number }) => [own('request_user_input', { questions: [question(number, { id: 'colour' })] })],
    },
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
    job: {
      weight: 2,
      steps: (given) => [
        own('exec_command', { cmd: run(given, given.random.between(0.5, 8)), yield_time_ms: 250 }),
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
  },
};
