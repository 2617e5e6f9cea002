// What the model does with a prompt: a list of steps, one for each request of the turn. After the last, it answers.
// A step is a reply as model-server.js takes it, with `stallMs` or `hold` to hold it back, or `firstTry` for what comes before a retry.
import { stall } from './programs/steps.js';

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
  question: { weight: 2, asks: true, steps: ({ number }) => [{ question: `Colour ${number}?` }] },
  fail: { weight: 1, fails: true, steps: () => [{ error: 'the model is down' }] },
  'fail after a tool': {
    weight: 1,
    fails: true,
    steps: (given) => [{ command: run(given, 0) }, { error: 'down' }],
  },
  'fail once': { weight: 1, steps: () => [{ firstTry: { error: 'try again', status: 500 } }] },
  'break off': { weight: 1, mayFail: true, steps: () => [{ firstTry: { isDropped: true } }] },
};

/** Those that this agent's program can follow. */
export function plansOf({ ways, can }) {
  const job = { weight: 2, steps: (given) => [ways.job(run(given, given.random.between(0.5, 8)))] };
  const plans = {
    ...COMMON,
    limit: { weight: 1, fails: true, steps: () => [{ error: 'too many', ...ways.tooMany }] },
    ...(ways.job && { job }),
    ...ways.plans,
  };
  const isPossible = ([, { weight, asks }]) => weight > 0 && (can.answer || !asks);
  return Object.fromEntries(Object.entries(plans).filter(isPossible));
}
