import { homedir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { NewLine } from './mirror-file.js';

/* What this process was started with. */

const { values } = parseArgs({
  args: process.argv.slice(2),
  strict: false,
  options: {
    session: { type: 'string', short: 's' },
    model: { type: 'string', short: 'm' },
    agent: { type: 'string' },
    prompt: { type: 'string' },
    continue: { type: 'boolean', short: 'c' },
    fork: { type: 'boolean' },
  },
});

export const OPTIONS = values as Partial<
  Record<'session' | 'model' | 'agent' | 'prompt', string> & Record<'continue' | 'fork', boolean>
>;

export function openedLine(): NewLine {
  const { XDG_DATA_HOME, OPENCODE_DB } = process.env;
  const variables = {
    XDG_DATA_HOME: XDG_DATA_HOME || join(homedir(), '.local/share'),
    OPENCODE_DB: OPENCODE_DB ?? '',
  };
  return { type: 'opened', startedIn: process.cwd(), model: OPTIONS.model, agent: OPTIONS.agent, variables };
}
