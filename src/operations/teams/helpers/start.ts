import { TenureError } from '../../../base/errors.js';
import { agentsAbove } from '../../../catalog/lineage.js';
import { readWorktree } from '../../../catalog/worktrees.js';
import { readRecords } from '../../../runtime/record-store.js';
import { realPlace } from '../../../supervisor/worktree/repository.js';
import { ACTOR } from '../../table/common-fields.js';
import { required, text } from '../../table/fields.js';
import { defineOperation } from '../../table/operation.js';
import { declaredWorkspace } from '../../work/checkout.js';
import type { Commission } from '../../work/new/commission.js';
import { newAgent } from '../../work/new/new.js';
import { type Delegator, findDelegator, identityOfHelper } from './delegator.js';
import { refuseCommand } from './words.js';

const NAME = /^[a-z0-9][a-z0-9-]{0,31}$/;

/** All of it comes from the specs and tenure's records, and none from the caller's folder or variables. */
function commissionOf({ site, declarations, agent, path }: Delegator, home: string | undefined): Commission {
  const record = readWorktree(site, agent.busId);
  const folder = record?.source ?? declaredWorkspace(site, { agent, path }, home);
  if (folder === null)
    throw new TenureError(
      'not-found',
      `${agent.busId} has no workspace, so there is no project whose templates it could use.`,
    );
  const owners = [agent, ...agentsAbove(declarations, agent)];
  const launches = readRecords(
    site,
    owners.flatMap(({ tasks }) => tasks.map(({ runtimeId }) => runtimeId)),
  ).records;
  const workspaces = owners.flatMap(({ busId, host }) => {
    const spec = declarations.specStatusOf(busId, host);
    return (spec.kind === 'valid' && declaredWorkspace(site, spec, home)) || [];
  });
  return {
    owner: agent.busId,
    folder,
    // Not its own branch: a helper's setup and its program's settings would run what it has written there.
    from: record ? (record.base ?? record.start) : undefined,
    searchPath: agent.env.find(([name]) => name === 'PATH')?.[1],
    ownersFolders: [...workspaces, ...launches.flatMap(({ claim }) => claim?.cwd ?? [])].map(realPlace),
  };
}

export default defineOperation({
  summary: 'Start a helper from a template',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    as: ACTOR,
    template: required(text('NAME', 'One of your templates')),
    name: required(text('NAME', 'Up to 32 small letters, digits and dashes')),
    task: required(text('TEXT', 'Its first prompt')),
  },

  async run({ template, name, task, ...input }, context) {
    const delegator = await findDelegator(input, context);
    const { templates } = delegator.delegate;
    if (!templates.includes(template))
      throw new TenureError(
        'denied',
        `You may not use the template ${template}; yours are ${templates.join(', ')}.`,
      );
    if (!NAME.test(name))
      throw new TenureError(
        'usage',
        'A name has up to 32 small letters, digits and dashes, and starts with no dash.',
      );
    refuseCommand(task);
    const order = { name: identityOfHelper(delegator, name), task, template };
    const commission = commissionOf(delegator, context.environment.HOME);
    const { status, busId, workspace, base, promptId } = await newAgent(
      order,
      { ...context, events: {} },
      commission,
    );
    return { status, helper: busId, workspace, base, promptId };
  },
});
