import { TenureError } from '../../base/errors.js';
import type { Site } from '../../catalog/paths.js';
import { beginPeriod, type WorktreeRecord, writeWorktree } from '../../catalog/worktrees.js';
import { endTagged } from '../../platform/end-tagged.js';
import { tagged } from '../../platform/prlimit.js';
import { runStep, type StepOutcome } from '../../platform/run-step.js';
import { newIndependentTag } from '../../platform/tags.js';
import { commandTask } from '../../spec/resolve-tasks.js';
import type { Agent } from '../../spec/types.js';
import { loadForTask } from '../../supervisor/launch/env-files.js';
import { baseEnvironment, taskBase } from '../../supervisor/launch/environment.js';
import type { Git } from '../../supervisor/worktree/git.js';
import { listener } from '../table/fields.js';

const MOST_RUNS = 50;

export const ON_OUTPUT = listener<[text: string]>("Gets what the spec's check or teardown prints");

/** An agent's worktree, while its lock is held. */
export class HeldWorktree {
  constructor(
    readonly site: Site,
    readonly busId: string,
    public record: WorktreeRecord,
    readonly git: Git,
  ) {}

  note(change: Partial<WorktreeRecord>): void {
    this.record = writeWorktree(this.site, this.busId, { ...this.record, ...change });
  }

  /** Ends what such a command has left running, also if whoever ran it was killed. */
  async endLeftovers(): Promise<void> {
    if (this.record.commandTag === undefined) return;
    await endTagged(this.record.commandTag);
    this.note({ commandTag: undefined });
  }

  /** Runs one of the spec's commands in it, with the agent's variables. Nothing that it starts outlives it. */
  async run(
    name: 'check' | 'teardown',
    { agent, path }: { agent: Agent; path: string },
    onOutput?: (text: string) => unknown,
  ): Promise<StepOutcome> {
    const { site, git, record } = this;
    const command = agent[name] ?? '';
    const task = commandTask(agent, agent, name, command, agent.at);
    const loaded = loadForTask(taskBase(baseEnvironment(site, agent, path), task), agent, task, path);
    if ('hold' in loaded) throw new TenureError('io', `Its ${name} cannot run: ${loaded.hold.message}`);
    const decoder = new TextDecoder();
    await this.endLeftovers();
    const commandTag = newIndependentTag();
    this.note({ commandTag });
    const endPeriod = beginPeriod();
    try {
      return await runStep(tagged(commandTag, ['sh', '-c', command]), {
        cwd: record.path,
        environment: Object.fromEntries(loaded.environment.set('PWD', record.path)),
        locks: git.locks,
        signal: git.signal,
        onOutput: (chunk) => void onOutput?.(decoder.decode(chunk, { stream: true })),
      });
    } finally {
      await this.endLeftovers();
      this.note({ runs: [...record.runs, await endPeriod()].slice(-MOST_RUNS) });
    }
  }
}
