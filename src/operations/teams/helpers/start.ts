import { TenureError } from '../../../base/errors.js';
import { agentsAbove } from '../../../catalog/lineage.js';
import { readWorktree } from '../../../catalog/worktrees.js';
import { readRecords } from '../../../runtime/record-store.js';
import { isInside } from '../../../supervisor/render/paths.js';
import { realPlace } from '../../../supervisor/worktree/repository.js';
import { ACTOR } from '../../table/common-fields.js';
import { required, text } from '../../table/fields.js';
import { defineOperation } from '../../table/operation.js';
import { declaredWorkspace } from '../../work/checkout.js';
import type { Commission } from '../../work/new/commission.js';
import { newAgent } from '../../work/new/new.js';
import { type Delegator, findDelegator, identityOfHelper } from './delegator.js';
import { refuseCommand } from './words.js';
import remove from '../../work/remove/remove.js';
import { specOf } from '../../work/find.js';

const NAME = /^[a-z0-9][a-z0-9-]{0,31}$/;

/** All of it comes from the specs and tenure's records, and none from the caller's folder or variables. */
function commissionOf({ site, declarations, agent }: Delegator, home: string | undefined): Commission {
  const record = readWorktree(site, agent.busId);
  const owners = [agent, ...agentsAbove(declarations, agent).filter(({ delegate }) => delegate)];
  const launches = readRecords(
    site,
    owners.flatMap(({ tasks }) => tasks.map(({ runtimeId }) => runtimeId)),
  ).records;
  const workspaces = owners.flatMap(({ busId, host }) => {
    const spec = declarations.specStatusOf(busId, host);
    return (spec.kind === 'valid' && declaredWorkspace(site, spec, home)) || [];
  });
  const ownersFolders = [...workspaces, ...launches.flatMap(({ claim }) => claim?.cwd ?? [])].map(realPlace);
  // A program reads the main checkout's local settings from each of its worktrees, and those can run commands.
  if (!record || ownersFolders.some((folder) => isInside(folder, `${realPlace(record.source)}/`)))
    throw new TenureError(
      'denied',
      `To start helpers, ${agent.busId} must work only in a worktree of its own. Ask a person to start it with tenure new, or to add worktree-of to its workspace.`,
    );
  return {
    owner: agent.busId,
    folder: record.source,
    // Not its own branch: a helper's setup and its program's settings would run what it has written there.
    from: record.base ?? record.start,
    searchPath: agent.env.find(([name]) => name === 'PATH')?.[1],
    ownersFolders,
  };
}

function nameIsTaken(name: string): TenureError {
  return new TenureError(
    'already-exists',
    `The name ${name} is taken by a helper with another task, or by a branch or a worktree. Choose another, or use helper_prompt.`,
  );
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
    const { site, declarations } = delegator;
    const order = { name: identityOfHelper(delegator, name), task, template };
    const commission = commissionOf(delegator, context.environment.HOME);
    const helper = `${site.host}.${order.name}`;
    const isNew = !declarations.byBusId.has(helper);
    // What the last helper wrote there could run in the next one's setup.
    if (isNew && (await specOf({ site, busId: helper, declarations }))) throw nameIsTaken(name);
    try {
      const { status, workspace, base, promptId } = await newAgent(
        order,
        { ...context, events: {} },
        commission,
      );
      return { status, helper, workspace, base, promptId };
    } catch (error) {
      if (!(error instanceof TenureError)) throw error;
      if (error.code === 'already-exists') throw nameIsTaken(name);
      // It is published before its task is refused.
      if (isNew && error.code === 'over-budget')
        await remove.run({ ids: [helper] }, { ...context, events: {} });
      throw error;
    }
  },
});
