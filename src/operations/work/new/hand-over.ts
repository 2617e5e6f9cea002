import fs from 'node:fs';
import { recogniseTask } from '../../../adapters/recognise.js';
import { bestEffort, TenureError } from '../../../base/errors.js';
import { makeFolder } from '../../../base/files.js';
import { sha256 } from '../../../base/hash.js';
import { shellCommand } from '../../../base/text.js';
import { readWorktree } from '../../../catalog/worktrees.js';
import { forgetOwner, noteOwner } from '../../../catalog/owner-notes.js';
import { ensureHostFolder, hostPath, type Site } from '../../../catalog/paths.js';
import { withFolderLock } from '../../../platform/locks.js';
import { MOST_KEPT } from '../../../runtime/prompts/store.js';
import { noteWorkspace } from '../../../supervisor/launch/footprinting.js';
import { provideWorktree } from '../../../supervisor/worktree/provide.js';
import { publish } from '../../lifecycle/publish.js';
import type { Context } from '../../table/operation.js';
import { refuseIfTreeIsFull } from '../../teams/admission.js';
import { enqueue } from '../../turns/enqueue.js';
import { findPrompted, openPrompts } from '../../turns/records.js';
import { removeUnused } from '../remove/remover.js';
import type { NewInput } from './input.js';
import { notesOn } from './notes.js';
import { isPublished, nameTaken, type Prepared } from './prepare.js';

export interface HandedOver {
  /** False for a repeat. */
  isNew: boolean;
  specPath: string;
  base: string | null;
  promptId: string | null;
  notes: string[];
}

/** The worktree, the spec and then the task. A repeat does only what is missing. */
export function handOver(
  site: Site,
  prepared: Prepared,
  input: NewInput,
  context: Context,
): Promise<HandedOver> {
  const { spec, agent, plan } = prepared;
  const { identity, busId } = agent;
  return withNameLock(site, identity, context.signal, async () => {
    const isNew = !isPublished(site, prepared);
    const notes = isNew ? await notesOn(plan) : [];
    if (input.task !== undefined && !recogniseTask(prepared.mainTask)?.isAdapted)
      notes.push(
        'its program is no coding agent that tenure knows, so the task waits until it reports that it is ready',
      );
    // So that `rm` of its owner finds the worktree, if this is killed before the spec is there.
    if (isNew && agent.owner) noteOwner(site, busId, agent.owner.text, true);
    const { record, isNew: isMadeNow } = await provideWorktree(
      {
        ...{ site, busId, source: plan.source, path: plan.path, branch: plan.branch, from: plan.from },
        takes: input.from === plan.branch ? 'work' : 'nothing',
        isNewAgent: isNew,
        howToGoOn: `add ${shellCommand('--from', plan.branch)}`,
      },
      plan.git.environment,
      context.signal,
    ).catch((error: unknown) => {
      if (isNew && !readWorktree(site, busId)) forgetOwner(site, busId);
      throw error;
    });
    const published = await publish({ spec, expectAbsent: true }, context, (declarations) =>
      refuseIfTreeIsFull(declarations, agent),
    );
    // Its owner may have been retired, or have got another helper, while the worktree was made.
    if (published.status === 'error' && agent.owner && isNew && isMadeNow)
      await removeUnused(site, busId, context);
    if (published.status === 'error') throw new TenureError(published.code, published.message);
    if (published.status === 'generation-conflict') throw nameTaken(site, identity);
    // So that gc can reclaim it even if the agent is never launched.
    noteWorkspace(site, busId, busId, plan.path);
    const promptId =
      input.task === undefined ? null : await queueOnce(site, prepared, input.task, context.signal);
    return { isNew, specPath: published.path, base: record.base, promptId, notes };
  });
}

/** The prompt's id follows from the spec, so that a repeat finds it. */
async function queueOnce(
  site: Site,
  { spec, mainTask }: Prepared,
  text: string,
  signal: AbortSignal,
): Promise<string> {
  const [id, promptId] = [mainTask.runtimeId, sha256(spec).slice(0, 12)];
  const prompts = openPrompts((await findPrompted(site, id)).address).list();
  const mayBeForgotten = prompts.length >= MOST_KEPT;
  if (!mayBeForgotten && !prompts.some((prompt) => prompt.id === promptId))
    await enqueue(site, { id, text, promptId }, signal);
  return promptId;
}

function withNameLock<T>(
  site: Site,
  identity: string,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  const folder = hostPath(site, 'starting', identity);
  const prepare = (): void => void (ensureHostFolder(site), makeFolder(folder));
  return withFolderLock(folder, { signal, prepare }, () =>
    work().finally(() => bestEffort(() => fs.rmdirSync(folder))),
  );
}
