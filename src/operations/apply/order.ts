import { TenureError } from '../../base/errors.js';
import { describeIssue } from '../../catalog/declarations.js';
import { type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { checkName, matchAgent } from '../../catalog/names.js';
import { nameProblem } from '../../spec/names.js';
import type { AgentId } from '../../spec/place.js';
import { refuseErrors } from '../lifecycle/admission.js';
import { ACCEPT_UNPROVEN, LOCK_TIMEOUT } from '../table/common-fields.js';
import { duration, list, operand, required, text, toggle, type Values } from '../table/fields.js';
import { adapterIssues } from '../validate/adapter-issues.js';
import { scheduleIssues } from '../validate/schedule-issues.js';
import { leftOutSpecs } from './passed-over.js';
import type { Rules } from './rules.js';
import { openSource, readSource, type Wanted } from './source.js';
import { stillDeclared } from './still-declared.js';

export const INPUT = {
  dir: required(operand('<dir>', 'A folder that is laid out like a catalog')),
  set: required(text('NAME', "A name for the folder's agents, by which the next apply knows them")),
  prune: toggle("Stop and remove the set's agents that the folder no longer has"),
  allowEmpty: toggle('Prune even if the folder has no agent'),
  adopt: list(text('ID', 'Take this agent into the set, whoever wrote or changed it')),
  dryRun: toggle('Show a diff and change nothing'),
  timeoutMs: duration('How long to wait for each pruned agent to end (default: 60s)'),
  acceptUnproven: ACCEPT_UNPROVEN,
  lockTimeoutMs: LOCK_TIMEOUT,
};

export type ApplyInput = Values<typeof INPUT>;

export interface Order extends Rules {
  wanted: Wanted[];
  warnings: SpecIssue[];
  /** Takes the set's agents that are not wanted. One that a file still declares, or may, fails a prune, and otherwise gets a note, by its bus id. */
  checkDropped: (ids: AgentId[]) => Promise<Map<string | null, string>>;
}

/** Reads the folder, and checks all that does not depend on what is published already. */
export async function readOrder(
  input: ApplyInput,
  { catalog, host }: { catalog?: string; host: string },
): Promise<Order> {
  const { set, prune = false } = input;
  const problem = nameProblem(set);
  if (problem !== undefined) throw new TenureError('usage', `The name of the set ${problem}.`);
  if (input.acceptUnproven && !prune) throw new TenureError('usage', '--accept-unproven needs --prune.');
  const folder = openSource(input.dir, catalog);
  const { wanted, issues, doubts, unseen } = await readSource(folder, host);
  refuseErrors(issues);
  // An agent that was missed would be taken for one that the folder has dropped.
  const barringPrune = (found: SpecIssue[]): SpecIssue[] => {
    if (prune) refuseErrors(found.map((doubt) => ({ ...doubt, severity: 'error' })));
    return found;
  };
  const warnings = [...issues, ...barringPrune(doubts), ...unseen, ...wanted.flatMap(adapterWarnings)];
  if (prune && wanted.length === 0 && !input.allowEmpty)
    throw new TenureError(
      'usage',
      `${input.dir} declares no agent, so --prune would remove all of the set ${set}. If you mean that, add --allow-empty.`,
    );
  const checkDropped: Order['checkDropped'] = async (ids) => {
    if (ids.length === 0) return new Map<string, string>();
    barringPrune([...unseen, ...(await leftOutSpecs(folder))]);
    const declared = barringPrune(await stillDeclared(folder, ids));
    return new Map(declared.map((issue) => [issue.agent, describeIssue(issue.path, issue)]));
  };
  return { set, prune, adopt: findAdopted(input, wanted), wanted, warnings, checkDropped };
}

function adapterWarnings({ agent, file }: Wanted): SpecIssue[] {
  return [...adapterIssues(agent), ...scheduleIssues(agent)].map((issue) =>
    toSpecIssue(file.path, agent.busId, { ...issue, severity: 'warn' }),
  );
}

function findAdopted({ adopt = [], dir }: ApplyInput, wanted: Wanted[]): Set<string> {
  const agents = wanted.map(({ agent }) => agent);
  return new Set(
    adopt.map((name) => {
      checkName(name);
      const id = matchAgent(name, agents);
      if (!id) throw new TenureError('not-found', `${dir} declares no agent ${name} to adopt.`);
      return id.busId;
    }),
  );
}
