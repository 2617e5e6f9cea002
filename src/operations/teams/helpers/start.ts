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
import { beginningOf, type Commission } from '../../work/new/commission.js';
import { newAgent } from '../../work/new/new.js';
import { type Delegator, findDelegator, identityOfHelper } from './delegator.js';
import { refuseCommand } from './words.js';
import { specOf } from '../../work/find.js';
import { refuseIfOverBudget } from '../../../runtime/budget/declared.js';

const NAME = /^[a-z0-9][a-z0-9-]{0,31}$/;

/** All of it comes from the specs and tenure's records, and none from the caller's folder or variables. */
function commissionOf({ site, declarations, agent }: Delegator, home: string | undefined): Commission {
  const record = readWorktree(site, agent.busId);
  const owners = [agent, ...agentsAbove(declarations, agent).filter(({ delegate }) => delegate)];
  const { records: launches, obstacles } = readRecords(
    site,
    owners.flatMap(({ tasks }) => tasks.map(({ runtimeId }) => runtimeId)),
  );
  const [doubt] = [...obstacles, ...launches.flatMap(({ problem }) => problem ?? [])];
  if (doubt)
    throw new TenureError(
      'runtime-unknown',
      `It cannot be told where ${agent.busId} works, so no helper was started: ${doubt.message}`,
    );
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
    // Not its own branch: a helper's setup and its program's settings would run what it has written there.
    ...beginningOf(record),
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
    const { site, declarations, agent } = delegator;
    const order = { name: identityOfHelper(delegator, name), task, template };
    const commission = commissionOf(delegator, context.environment.HOME);
    const helper = `${site.host}.${order.name}`;
    const isNew = !declarations.byBusId.has(helper);
    // What the last helper wrote there could run in the next one's setup.
    if (isNew && (await specOf({ site, busId: helper, declarations }))) throw nameIsTaken(name);
    if (isNew) refuseIfOverBudget(site, agent.busId, declarations.specStatusOf(agent.busId, site.host));
    try {
      const { status, workspace, base, promptId } = await newAgent(
        order,
        { ...context, events: {} },
        commission,
      );
      return { status, helper, workspace, base, promptId };
    } catch (error) {
      throw error instanceof TenureError && error.code === 'already-exists' ? nameIsTaken(name) : error;
    }
  },
});
