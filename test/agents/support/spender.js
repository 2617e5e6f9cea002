// A model that never ends a turn:  LOOP  calls a tool again and again;  FAN <n>  starts n subagents that do so, and then does so itself.
export const RESPONSE_TOKENS = 1000;

const usage = { input: RESPONSE_TOKENS - 1, created: 0, cached: 5000, output: 1 };

/** An `ownReply` for the mock server. */
export function spendForEver({ body, steps }) {
  const at = steps.findLastIndex((step) => /^(LOOP|FAN \d+)$/.test(step.prompt?.trim() ?? ''));
  if (at < 0 || steps.slice(at).some(({ prompt }) => prompt?.startsWith('SAY'))) return undefined;
  const made = steps.length - at - 1;
  if (made >= Number(steps[at].prompt.split(' ')[1] ?? 0)) return { text: 'Again.', command: 'true', usage };
  const own = body.messages
    ? { name: 'Agent', input: { description: `help ${made}`, prompt: 'LOOP', run_in_background: true } }
    : {
        name: 'collaboration.spawn_agent',
        input: { task_name: `help_${made}`, message: 'LOOP', fork_turns: 'none' },
      };
  return { text: 'One more.', own, usage };
}
