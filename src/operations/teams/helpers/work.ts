import { TenureError } from '../../../base/errors.js';
import { HELPER_TAG } from '../../../supervisor/teams/letters.js';
import listAgents from '../../status/agents.js';
import { ACTOR } from '../../table/common-fields.js';
import { finiteCount, toggle } from '../../table/fields.js';
import { defineOperation } from '../../table/operation.js';
import diff from '../../work/diff.js';
import { specOf } from '../../work/find.js';
import remove from '../../work/remove/remove.js';
import { membersBelow } from '../members.js';
import { type Delegator, findDelegator, helpersOf, requireHelper } from './delegator.js';
import { archiveNews } from './news.js';
import { HELPER } from './talk.js';

// A coding agent cuts a longer result of a tool.
const PAGE_CHARACTERS = 8000;
const MOST_FILES = 100;
const STOPS_WITHIN_MS = 40_000;

export const listHelpers = defineOperation({
  summary: 'List the helpers of an agent',
  effect: 'reads',
  onCluster: 'local-only',
  input: { as: ACTOR },

  async run(input, context) {
    const delegator = await findDelegator(input, context);
    const { status, agents, errors } = await listAgents.run({}, context);
    const helpers = helpersOf(delegator).map(({ busId }) => {
      const {
        state = 'unpublished',
        asked,
        workspace,
        change,
      } = agents.find(({ identity }) => identity === busId) ?? {};
      return { helper: busId, state, asked, workspace, change: change?.size };
    });
    const { templates, max } = delegator.delegate;
    return { status, templates, max, helpers, errors };
  },
});

export const diffHelper = defineOperation({
  summary: 'Show what a helper has changed',
  effect: 'reads',
  onCluster: 'local-only',
  input: { ...HELPER, offset: finiteCount('Go on from here, as the last call has said') },

  async run({ name, offset = 0, ...input }, context) {
    const { busId } = requireHelper(await findDelegator(input, context), name);
    const { workspace, size, files, patch } = await diff.run(
      { id: busId, omitBinary: true },
      { ...context, events: {} },
    );
    if (patch === null)
      throw new TenureError('too-large', `Its patch is too long. Read the files in ${workspace}.`);
    const end = offset + PAGE_CHARACTERS;
    return {
      ...{ status: 'ok', helper: busId, workspace, size },
      ...(offset === 0 && { files: files.slice(0, MOST_FILES).map(({ path }) => path) }),
      patch: patch.slice(offset, end),
      ...(end < patch.length && { more: `Call again with offset: ${end}` }),
    };
  },
});

/** A teardown runs in no sandbox, and may run a file that the owner has told its helper to change. */
async function hasTeardown({ site, declarations }: Delegator, helper: string): Promise<boolean> {
  const tree = [
    helper,
    ...membersBelow(declarations, helper)
      .flat()
      .map(({ busId }) => busId),
  ];
  const specs = await Promise.all(tree.map((busId) => specOf({ site, busId, declarations })));
  return specs.some((spec) => spec?.agent.teardown !== undefined);
}

export const removeHelper = defineOperation({
  summary: 'Remove a helper, with all below it',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    ...HELPER,
    discard: toggle('Also if it has changed files. They are saved, so that a person can get them back'),
  },

  async run({ name, discard, ...input }, context) {
    const delegator = await findDelegator(input, context);
    const { busId } = requireHelper(delegator, name);
    const keepWork = await hasTeardown(delegator, busId);
    const { agents } = await remove.run(
      { ids: [busId], ...(keepWork ? { keepWork } : { discard }), timeoutMs: STOPS_WITHIN_MS },
      { ...context, events: {} },
    );
    const left = agents.find(({ message }) => message !== undefined);
    if (left?.code === 'unmerged-work')
      throw new TenureError(
        left.code,
        `${left.message?.split('\n')[0]} ${left.busId === busId ? 'Take what you need by helper_diff, and then call this with discard.' : `Prompt ${busId} to see to that.`} Or leave it for your user to merge.`,
      );
    if (left) throw new TenureError(left.code ?? 'timeout', `${left.busId}: ${left.message}`);
    archiveNews(delegator, busId, HELPER_TAG);
    const helpers = agents.map((row) => row.busId);
    const message = `The worktrees stay, since only a person may run a teardown. Tell your user: tenure rm ${helpers.join(' ')}`;
    return { status: 'removed', helpers, ...(keepWork && { message }) };
  },
});
