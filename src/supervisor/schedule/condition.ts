import { messageOf } from '../../base/errors.js';
import { lastLines, toPlainLine } from '../../base/text.js';
import { throwIfAborted } from '../../base/time.js';
import type { Site } from '../../catalog/paths.js';
import { endTagged } from '../../platform/end-tagged.js';
import { tagged } from '../../platform/prlimit.js';
import { runStep } from '../../platform/run-step.js';
import { commandTask } from '../../spec/resolve-tasks.js';
import type { ValidSpec } from '../launch/context.js';
import { loadForTask } from '../launch/env-files.js';
import { agentEnvironment, baseEnvironment, taskBase, workspaceOf } from '../launch/environment.js';
import { folderProblem } from '../launch/folder-problem.js';

const PATIENCE_SECONDS = 60;
const MOST_SHOWN_CHARACTERS = 200;

/**
 * Asks a schedule's `if`. As with `test` and `grep`, only 1 means no: the shell and most programs give other codes for
 * their own trouble. Every process that it starts has `tag`, and has ended on return.
 */
export async function askCondition(
  site: Site,
  { agent, path }: ValidSpec,
  { command, tag, signal }: { command: string; tag: string; signal: AbortSignal },
): Promise<boolean | { problem: string }> {
  const task = commandTask(agent, agent, 'schedule', command, agent.at);
  const loaded = loadForTask(taskBase(baseEnvironment(site, agent, path), task), agent, task, path);
  if ('hold' in loaded) return { problem: `cannot run: ${loaded.hold.message}` };
  const cwd = workspaceOf(agent, path, agentEnvironment(site, agent, path));
  const problem = folderProblem(cwd);
  if (problem !== undefined) return { problem: `cannot run: ${problem}` };
  const late = AbortSignal.timeout(PATIENCE_SECONDS * 1000);
  try {
    const { code, output } = await runStep(tagged(tag, ['sh', '-c', command]), {
      cwd,
      environment: Object.fromEntries(loaded.environment.set('PWD', cwd)),
      locks: [],
      signal: AbortSignal.any([signal, late]),
    });
    if (code <= 1) return code === 0;
    const said = toPlainLine(lastLines(output, 1), MOST_SHOWN_CHARACTERS);
    return { problem: `exited with ${code}, where 0 is yes and 1 is no${said && `: ${said}`}` };
  } catch (error) {
    throwIfAborted(signal);
    return {
      problem: late.aborted ? `was ended after ${PATIENCE_SECONDS}s` : `cannot run: ${messageOf(error)}`,
    };
  } finally {
    await endTagged(tag);
  }
}
