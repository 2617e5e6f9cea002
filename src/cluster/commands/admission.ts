import { type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { invalidSpec } from '../../operations/lifecycle/admission.js';
import type { Bundle } from '../../operations/lifecycle/bundle.js';
import { errorAt, warningAt } from '../../spec/diagnostics.js';
import type { Agent } from '../../spec/types.js';
import { type Content, refuseLargeContent } from '../store/entry.js';
import { pack } from '../store/files.js';
import { refuseLongName } from '../store/names.js';

/* What a valid spec must also be, to enter a cluster. */

export function toContent({ spec, assets }: Pick<Bundle, 'spec' | 'assets'>): Content {
  return { spec: spec.bytes.toString(), assets: assets.map(pack) };
}

/** Throws unless it fits. Gives warnings. */
export function admitToCluster(agent: Agent, content: Content, label: string): SpecIssue[] {
  const { busId } = agent;
  refuseLongName(busId);
  refuseLargeContent(content, label);
  // No lock covers all the agents, so it is their names that keep their runtime ids apart.
  const foreign = agent.tasks.find(({ runtimeId }) => !isAtOrBelow(runtimeId, busId));
  if (foreign) {
    const message = `On a cluster, a task's id is ${busId} or starts with "${busId}."; change or remove this one.`;
    throw invalidSpec([toSpecIssue(label, busId, errorAt(foreign.at, message, 'dup-id'))]);
  }
  if (agent.delegate) {
    const message = 'A node can publish no agent, so delegate cannot work on a cluster; remove it.';
    throw invalidSpec([toSpecIssue(label, busId, errorAt(agent.delegate.at, message))]);
  }
  return agent.plugins.flatMap(({ name, path, at }) => {
    const message = `A node has no plugin store, so this holds the launch; write plugin "${name}" path="folder".`;
    return path === null ? toSpecIssue(label, busId, warningAt(at, message, 'bad-path')) : [];
  });
}

function isAtOrBelow(id: string, busId: string): boolean {
  return `${id}.`.startsWith(`${busId}.`);
}

/** Only such agents can share a runtime id: `a.b` with a task `c`, and `a.b.c`. */
export function areRelated(busId: string, other: string): boolean {
  return busId !== other && (isAtOrBelow(busId, other) || isAtOrBelow(other, busId));
}

export function refuseSharedIds(agent: Agent, others: (Agent | null | undefined)[], label: string): void {
  for (const other of others) {
    const shared = agent.tasks.find(({ runtimeId }) =>
      other?.tasks.some((task) => task.runtimeId === runtimeId),
    );
    if (!shared) continue;
    const message = `${other?.busId} already has the runtime id ${shared.runtimeId}; rename one of the two.`;
    throw invalidSpec([toSpecIssue(label, agent.busId, errorAt(shared.at, message, 'dup-id'))]);
  }
}
