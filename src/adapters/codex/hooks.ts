import type { ShippedHook } from '../adapter.js';

export const hooks: Record<string, ShippedHook> = {
  'codex-session-start.sh': {
    event: 'start',
    listsMail: true,
    worksOutsideAgents: false,
    tell: (additionalContext) => ({
      output: { continue: true, hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext } },
    }),
  },
  'codex-pre-compact.sh': { event: 'compaction' },
  'codex-stop.sh': { event: 'stop', refuse: (reason) => ({ output: { decision: 'block', reason } }) },
};
