import { TenureError } from '../../../base/errors.js';
import type { Declarations } from '../../../catalog/declarations.js';
import type { Site } from '../../../catalog/paths.js';
import { openSite } from '../../../catalog/site.js';
import { discover } from '../../../runtime/observe/discover.js';
import { requireAgent } from '../../../runtime/observe/lookup.js';
import { callingAgent } from '../../../runtime/observe/start-up.js';
import type { Agent, Delegation, Task } from '../../../spec/types.js';
import { dingTerminalOf } from '../../../supervisor/ding/terminal.js';
import { actorOf } from '../../../supervisor/mail/addresses.js';
import type { Context } from '../../table/operation.js';
import { type Member, membersBelow } from '../members.js';

/** The agent that a helper tool acts for, as its spec is now. */
export interface Delegator {
  site: Site;
  declarations: Declarations;
  agent: Agent;
  path: string;
  delegate: Delegation;
}

export async function findDelegator(
  input: { as?: string | undefined },
  context: Context,
): Promise<Delegator> {
  const site = openSite(context.site);
  const declarations = await discover(site);
  const { busId } = requireAgent(declarations, actorOf(input, context.environment));
  const caller = callingAgent(site, declarations) ?? busId;
  if (caller !== busId)
    throw new TenureError('denied', `This runs inside ${caller}, which cannot act for ${busId}.`);
  const spec = declarations.specStatusOf(busId, site.host);
  if (spec.kind !== 'valid') throw new TenureError('invalid-spec', spec.message);
  const { agent, path } = spec;
  if (!agent.delegate) throw new TenureError('denied', `The spec of ${busId} has no delegate.`);
  return { site, declarations, agent, path, delegate: agent.delegate };
}

/** So that no agent can take a name that means something to others, such as that of a branch. */
export function identityOfHelper({ agent }: Delegator, name: string): string {
  return `${agent.identity}-${name}`;
}

export function helpersOf({ declarations, agent }: Delegator): Member[] {
  return membersBelow(declarations, agent.busId).at(-1) ?? [];
}

/** By the name that its owner gave it, its identity or its bus id. */
export function requireHelper(delegator: Delegator, name: string): Member {
  const { host } = delegator.site;
  const own = helpersOf(delegator);
  const [helper] = [`${host}.${identityOfHelper(delegator, name)}`, `${host}.${name}`, name].flatMap(
    (busId) => own.find((one) => one.busId === busId) ?? [],
  );
  if (helper) return helper;
  const names = own.map(({ busId }) => busId).join(', ');
  throw new TenureError('not-found', `You have no helper ${name}${names && `; yours are ${names}`}.`);
}

/** The task of a helper that takes prompts. */
export function terminalOfHelper(delegator: Delegator, name: string): Task {
  const { busId, host } = requireHelper(delegator, name);
  const spec = delegator.declarations.specStatusOf(busId, host);
  if (spec.kind !== 'valid') throw new TenureError('not-found', spec.message);
  const task = dingTerminalOf(spec.agent);
  if (task) return task;
  throw new TenureError('usage', `${busId} has no terminal.`);
}
