import { TenureError } from '../../base/errors.js';
import type { SpecIssue } from '../../catalog/issue.js';
import { checkName, matchAgent } from '../../catalog/names.js';
import type { SiteOptions } from '../../catalog/site.js';
import type { WriterOptions } from '../../catalog/writer-lock.js';
import { invalidSpec } from '../lifecycle/admission.js';
import { checkWaitOptions, type WaitOptions } from '../lifecycle/drain.js';
import type { ProofOptions } from '../../runtime/observe/proof.js';
import { nameProblem } from '../../spec/names.js';
import type { AgentId } from '../../spec/place.js';
import { openSource, readSource, type Wanted } from './source.js';
import { leftOutSpecs } from './sparse.js';
import { stillDeclared } from './still-declared.js';

export interface ApplyOptions extends SiteOptions, WriterOptions, WaitOptions, ProofOptions {
  /** A folder that is laid out like a catalog. */
  dir: string;
  /** The name under which the folder's agents are known from one apply to the next. */
  set: string;
  /** Retire, wait for and unpublish the set's agents that the folder no longer has. */
  prune?: boolean | undefined;
  /** Prune even if the folder has no agent at all. */
  allowEmpty?: boolean | undefined;
  /** Agents of the folder to take into the set and overwrite, whoever published or changed them. */
  adopt?: string[] | undefined;
  /** Change nothing, and give each row a diff. */
  dryRun?: boolean | undefined;
}

export interface Order {
  wanted: Wanted[];
  adopt: Set<string>;
  notes: SpecIssue[];
  /** Takes the set's agents that are not wanted. One that a file still declares, or may, fails a prune, and is otherwise a note. */
  checkDropped: (ids: AgentId[]) => Promise<SpecIssue[]>;
}

/** Reads the folder, and checks all that does not depend on what is published already. */
export async function readOrder(
  options: ApplyOptions,
  { catalog, host }: { catalog?: string; host: string },
): Promise<Order> {
  const { set, prune } = options;
  checkWaitOptions(options);
  checkSetName(set);
  if (options.acceptUnproven && !prune) throw new TenureError('usage', '--accept-unproven needs --prune.');
  const folder = openSource(options.dir, catalog);
  const { wanted, issues, doubts, unseen } = await readSource(folder, host);
  refuseErrors(issues);
  // An agent that was missed would be taken for one that the folder has dropped.
  const barringPrune = (found: SpecIssue[]): SpecIssue[] => {
    if (prune) refuseErrors(found.map((doubt) => ({ ...doubt, severity: 'error' })));
    return found;
  };
  const notes = [...issues, ...barringPrune(doubts), ...unseen];
  if (prune && wanted.length === 0 && !options.allowEmpty)
    throw new TenureError(
      'usage',
      `${options.dir} declares no agent, so --prune would remove all of the set ${set}. If you mean that, add --allow-empty.`,
    );
  const checkDropped = async (ids: AgentId[]): Promise<SpecIssue[]> => {
    if (ids.length === 0) return [];
    barringPrune([...unseen, ...(await leftOutSpecs(folder))]);
    return barringPrune(await stillDeclared(folder, ids));
  };
  return { wanted, adopt: findAdopted(options, wanted), notes, checkDropped };
}

function checkSetName(set: unknown): void {
  const problem = typeof set === 'string' ? nameProblem(set) : 'must be given';
  if (problem !== undefined) throw new TenureError('usage', `The name of the set ${problem}.`);
}

export function refuseErrors(issues: SpecIssue[]): void {
  if (issues.some(({ severity }) => severity === 'error')) throw invalidSpec(issues);
}

function findAdopted({ adopt = [], dir }: ApplyOptions, wanted: Wanted[]): Set<string> {
  if (!Array.isArray(adopt)) throw new TenureError('usage', 'adopt takes a list of agents.');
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
