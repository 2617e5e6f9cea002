import { ADAPTER_NAMES } from '../../../adapters/names.js';
import { TenureError } from '../../../base/errors.js';
import { sha256 } from '../../../base/hash.js';
import { toPlainLine } from '../../../base/text.js';
import { issuesOfSpec, type SpecIssue } from '../../../catalog/issue.js';
import { COMPACT_TASK_NAME } from '../../../spec/defaults.js';
import type { KdlNode } from '../../../spec/kdl/tree.js';
import { kdlNode, NOWHERE, writeKdl } from '../../../spec/kdl/write.js';
import { readAgent } from '../../../spec/nodes/agent.js';
import type { OwnProfile } from '../../../spec/profile/profile.js';
import { resolveSpec } from '../../../spec/resolve.js';
import type { Agent, Task } from '../../../spec/types.js';
import { admit, refuseErrors } from '../../lifecycle/admission.js';
import { workspaceNode, type WorktreePlan } from '../worktree-plan.js';
import { anchorPaths } from './anchor.js';
import { mainTaskIn } from './program.js';

const LONGEST_DESCRIPTION = 100;

export interface Parts {
  identity: string;
  host: string;
  owner: string | undefined;
  plan: WorktreePlan;
  task: string | undefined;
  /** From the project's file, with the program. */
  nodes: KdlNode[];
  /** That file, for messages. */
  label: string;
  isTrusted: boolean;
  profiles: OwnProfile[];
}

export interface Composed {
  spec: string;
  agent: Agent;
  /** The one that gets the prompt. */
  mainTask: Task;
  warnings: SpecIssue[];
}

/** The spec of a new agent. A mistake in the project's file is reported at its line there. */
export async function composeSpec({
  identity,
  host,
  owner,
  plan,
  task,
  nodes,
  label,
  isTrusted,
  profiles,
}: Parts): Promise<Composed> {
  const children = [
    kdlNode('host', [host]),
    ...(owner === undefined ? [] : [kdlNode('owner', [owner])]),
    ...(task === undefined ? [] : [kdlNode('description', [toPlainLine(task.trim(), LONGEST_DESCRIPTION)])]),
    workspaceNode(plan),
    ...(isTrusted && !nodes.some(({ name }) => name === 'trust') ? [kdlNode('trust', [true])] : []),
    ...nodes
      .filter(({ name }) => task === undefined || name !== 'description')
      .map((node) => anchorPaths(node, plan)),
    // The description holds only the start, and a repeat must be told from another task.
    ...(task === undefined
      ? []
      : [kdlNode('meta', [], {}, [kdlNode('task-digest', [sha256(task).slice(0, 16)])])]),
  ];
  const root = kdlNode('agent', [identity], {}, children);
  const place = { relativePath: null, askingHost: host };
  const issues = issuesOfSpec(
    label,
    resolveSpec({ agents: [readAgent(root)] }, place, ADAPTER_NAMES, profiles),
  );
  const inFile = issues.filter(({ line }) => line !== NOWHERE.line);
  refuseErrors(inFile);
  const mistake = issues.find(({ severity }) => severity === 'error');
  if (mistake) throw new TenureError('usage', mistake.message);

  const spec = writeKdl(root);
  const { agent } = await admit(
    { label: '<spec>', bytes: Buffer.from(spec), sha256: sha256(spec) },
    profiles,
  );
  const mainName = mainTaskIn(nodes)?.values[0]?.value ?? COMPACT_TASK_NAME;
  const mainTask = agent.tasks.find(({ name }) => name === mainName) as Task;
  return { spec, agent, mainTask, warnings: inFile };
}
