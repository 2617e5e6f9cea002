import { compareText } from '../../base/text.js';
import { declaredTasks, type ObservedAgent } from '../../runtime/observe/observation.js';
import { type LastTurn, type QueueState, type Standing, standingOf } from '../../runtime/prompts/standing.js';
import { PromptStore } from '../../runtime/prompts/store.js';
import { problemOf } from '../../runtime/prompts/transcripts.js';

/** How the prompts of all of an agent's terminals stand. */
export interface Turns {
  lastTurn: LastTurn | null;
  queue: QueueState;
  /** Why a turn was cut short, until the agent is prompted again or its queue is resumed. */
  cutShort: string | null;
  /** Why the records cannot be read. */
  problem: string | null;
}

export const NO_TURNS: Turns = {
  lastTurn: null,
  queue: { waiting: 0, paused: null },
  cutShort: null,
  problem: null,
};

export function turnsOf(observed: ObservedAgent): Turns {
  const { site, busId, launches } = observed;
  const terminals = observed.foreign ? [] : declaredTasks(observed).filter(({ kind }) => kind === 'pty');
  const all: Standing[] = [];
  const problem = problemOf(() => {
    for (const { name: task, runtimeId } of terminals)
      all.push(standingOf(new PromptStore(site, { busId, task }), { runtimeId, launches }));
  });
  all.sort((a, b) => compareText(b.begunAt ?? '', a.begunAt ?? ''));
  return {
    lastTurn: all[0]?.lastTurn ?? null,
    queue: {
      waiting: all.reduce((sum, { queue }) => sum + queue.waiting, 0),
      paused: all.find(({ queue }) => queue.paused !== null)?.queue.paused ?? null,
    },
    cutShort: all.find(({ isCutShort }) => isCutShort)?.lastTurn?.cause ?? null,
    problem,
  };
}
