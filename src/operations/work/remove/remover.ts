import { type ErrorCode, TenureError } from '../../../base/errors.js';
import { lstatIfPresent } from '../../../base/files.js';
import { toFailure } from '../../../base/result.js';
import { restoreCommand } from '../../../catalog/discarded.js';
import { forgetOwner, readOwnerNote } from '../../../catalog/owner-notes.js';
import type { Site } from '../../../catalog/paths.js';
import { commandFor } from '../../../catalog/site.js';
import { readWorktree, withWorktreeLock, worktreeFile } from '../../../catalog/worktrees.js';
import { discover } from '../../../runtime/observe/discover.js';
import { lookUpAgent } from '../../../runtime/observe/lookup.js';
import { enclosingAgent, selfTarget } from '../../../runtime/observe/start-up.js';
import { toEnvironment } from '../../../spec/expand.js';
import { Git } from '../../../supervisor/worktree/git.js';
import { clearHalfMade } from '../../../supervisor/worktree/provide.js';
import { adminFolderOf, checkoutsOn } from '../../../supervisor/worktree/repository.js';
import retire from '../../lifecycle/retire.js';
import { AGENTS } from '../../lifecycle/switch.js';
import { ON_WAITING, TIMEOUT } from '../../table/common-fields.js';
import { toggle, type Values } from '../../table/fields.js';
import type { Context } from '../../table/operation.js';
import { declaredWorkspace, unrecordedWorktree } from '../checkout.js';
import { specOf, type Worker } from '../find.js';
import { HeldWorktree, ON_OUTPUT } from '../held.js';
import { findUncommitted } from '../merge/commits.js';
import { assess, type Assessment, findObstacles } from './assess.js';
import { deleteReleased, forget, release } from './dispose.js';

export interface RemovalRow {
  busId: string;
  /** `unchanged`: nothing of it was left. `skipped`: another was refused before anything was stopped. */
  status: 'removed' | 'unchanged' | 'skipped' | 'failed' | 'retirement-pending' | 'generation-conflict';
  /** Whether its spec is gone, on the proof that nothing of it runs. */
  isUnpublished: boolean;
  /** Null if it has none. One that tenure has no record of making is kept. */
  worktree: { path: string; isKept: boolean } | null;
  branch: { name: string; isKept: boolean } | null;
  /** The branch that the agent had switched to, which stays. */
  otherBranch?: string;
  /** For each time that its work was saved, the shell command that brings it back. */
  restore: string[];
  /** The doubts that were accepted. */
  unproven?: string[];
  /** Unless it is `removed` or `unchanged`. */
  code?: ErrorCode;
  message?: string;
}

export const INPUT = {
  ids: AGENTS,
  keepWork: toggle('Leave its worktree and its branch'),
  discard: toggle('Save the work that is only there, and remove it all the same'),
  skipTeardown: toggle("Do not run the spec's teardown"),
  acceptUnproven: toggle(
    'Go on although work that tenure cannot see may still run, or packages cannot be checked for edits',
  ),
  timeoutMs: TIMEOUT,
};

export const EVENTS = { onWaiting: ON_WAITING, onOutput: ON_OUTPUT };

/** The removal of one agent. Each step reads what is left, so it can be repeated after a kill anywhere. */
export class Remover {
  readonly row: RemovalRow;

  constructor(
    readonly worker: Worker,
    private readonly name: string,
    private readonly input: Values<typeof INPUT>,
    private readonly context: Context<typeof EVENTS>,
  ) {
    const { site, busId } = worker;
    const record = readWorktree(site, busId);
    const path = record?.path ?? workspaceIfWorktree(worker, context.environment.HOME);
    this.row = {
      ...{ busId, status: 'skipped', isUnpublished: false, restore: [] },
      worktree: path === undefined ? null : { path, isKept: true },
      branch: record ? { name: record.branch, isKept: true } : null,
    };
  }

  /** Throws if the worktree could not go afterwards, so that the agent is not stopped in vain. */
  async refuseEarly(alsoGoing: string[]): Promise<void> {
    const { site, busId, declarations } = this.worker;
    if (enclosingAgent(site, () => [busId])) throw selfTarget(busId);
    if (site.host !== declarations.site.host)
      throw new TenureError(
        'wrong-host',
        `${busId} belongs to ${site.host}, not ${declarations.site.host}. Remove it there first.`,
      );
    // One that is being made holds no work, and its maker lets go of the lock only once the agent is retired.
    if (this.input.keepWork || !readWorktree(site, busId)?.made) return;
    await this.withWorktree(async (held) => {
      if (this.needsVerdict(held))
        await this.judge(
          held,
          declarations.byBusId.has(busId) ? 'Nothing was stopped.' : 'It was kept.',
          alsoGoing,
        );
    });
  }

  /** Once this is so, nothing is added below it. */
  async retire(): Promise<void> {
    const { busId, declarations } = this.worker;
    if (!declarations.byBusId.has(busId)) return;
    const result = await retire.run({ id: busId, expectSha256: this.judgedSha256 }, this.context);
    if (result.status === 'generation-conflict')
      Object.assign(this.row, { status: result.status, message: result.message });
    // A failure below it is in that agent's own row.
    if (result.status === 'error' && !('agents' in result))
      throw new TenureError(result.code, result.message);
  }

  async unpublish(): Promise<boolean> {
    const { worker, input, context, row } = this;
    const { busId, declarations } = worker;
    row.status = 'unchanged';
    // An owner's unpublish sees to one that has left nothing but a note.
    if (!lookUpAgent(declarations, busId)) return (row.isUnpublished = true);
    const { acceptUnproven, timeoutMs } = input;
    const result = await retire.run(
      { id: busId, unpublish: true, acceptUnproven, timeoutMs, expectSha256: this.judgedSha256 },
      context,
    );
    if (result.status === 'error') throw new TenureError(result.code, result.message);
    if (result.status === 'retirement-pending' || result.status === 'generation-conflict') {
      Object.assign(row, { status: result.status, message: result.message });
      return false;
    }
    if (result.status === 'removed') row.status = 'removed';
    if (result.unproven) row.unproven = result.unproven;
    return (row.isUnpublished = true);
  }

  async removeWork(): Promise<void> {
    const { worker, input, context, row } = this;
    // Another call may have removed them since the first look.
    if (row.branch) Object.assign(row, { worktree: null, branch: null });
    await this.withWorktree(async (held) => {
      const { path, branch, ownsFolder, repository } = held.record;
      Object.assign(row, { worktree: { path, isKept: true }, branch: { name: branch, isKept: true } });
      await held.endLeftovers();
      if (input.keepWork) return;
      const now = { ...worker, declarations: await discover(worker.site) };
      if (now.declarations.byBusId.has(worker.busId))
        throw new TenureError(
          'in-use',
          `A new agent ${worker.busId} has been published, so its worktree stays.`,
        );
      if (!ownsFolder || !lstatIfPresent(repository)) return forget(held);

      if (!held.record.made && !held.record.removing) await clearHalfMade(held.git, held.record);
      try {
        if (this.needsVerdict(held)) {
          const assessment = await this.judge(
            held,
            `${worker.busId} is stopped and unpublished, but that was kept.`,
            [],
            now,
          );
          const current = assessment.worktree?.branch.replace('refs/heads/', '') ?? branch;
          if (current !== branch && current !== 'HEAD') row.otherBranch = current;
          await release(held, assessment, { ...input, ...context.events, spec: await specOf(now) });
        }
      } finally {
        row.restore = held.record.saved?.map(restoreCommand) ?? [];
      }
      const [movedTo] = adminFolderOf(repository, path)
        ? []
        : await checkoutsOn(held.git, held.record, branch);
      const isKept = !(await deleteReleased(held));
      Object.assign(row, {
        status: 'removed',
        worktree: { path: movedTo ?? path, isKept: movedTo !== undefined },
        branch: { name: branch, isKept },
      });
    });
  }

  /** Its owner has no more to do with it. With `keepWork`, what is left is the user's. */
  leaveOwner(): void {
    const { site, busId } = this.worker;
    if (readOwnerNote(site, busId)?.isUnpublished) forgetOwner(site, busId);
  }

  fail(error: unknown): void {
    const { code, message } = toFailure('tenure.rm.v1', error);
    Object.assign(this.row, { status: 'failed', code, message });
  }

  /** A spec that has replaced the one whose work was judged is another's decision. */
  private get judgedSha256(): string | undefined {
    const { busId, declarations } = this.worker;
    return declarations.byBusId.get(busId)?.[0]?.file.sha256 ?? undefined;
  }

  /** A folder that is still in its place may have been worked in since an earlier try let it go. */
  private needsVerdict({ record: { removing, repository, path, ownsFolder } }: HeldWorktree): boolean {
    if (!ownsFolder || !lstatIfPresent(repository)) return false;
    return !removing || (!!lstatIfPresent(path) && !!adminFolderOf(repository, path));
  }

  private async judge(
    held: HeldWorktree,
    fate: string,
    alsoGoing: string[],
    { declarations } = this.worker,
  ): Promise<Assessment> {
    const { site, record } = held;
    const hint = (...words: string[]): string =>
      commandFor(site, words[0] ?? '', this.name, ...words.slice(1));
    const obstacles = findObstacles(held, declarations);
    if (obstacles.length > 0)
      throw new TenureError(
        'in-use',
        `${record.path} cannot be removed: ${obstacles.join('; ')}. ${fate} To leave it: ${hint('rm', '--keep-work')}`,
      );
    const assessment = await assess(held, { ...this.input, alsoGoing });
    if (assessment.work.length === 0 || this.input.discard) return assessment;
    throw new TenureError(
      'unmerged-work',
      [
        `Some work exists only in ${assessment.isThere ? record.path : `the branch ${record.branch}`}: ${assessment.work.join('; ')}. ${fate}`,
        ...(await this.mergeAdvice(held, assessment)).map(
          (words) => `To merge it: ${hint('merge', ...words)}`,
        ),
        `To leave it there: ${hint('rm', '--keep-work')}`,
        `To set it aside and remove it: ${hint('rm', '--discard', ...(this.input.skipTeardown ? ['--skip-teardown'] : []))}`,
      ].join('\n'),
    );
  }

  /** The flags of the merge that would take some of the work, if one would. */
  private async mergeAdvice(held: HeldWorktree, { isThere, hasCommits }: Assessment): Promise<string[][]> {
    if (!isThere) return [];
    if ((await findUncommitted(held)).all.length > 0) return [['--commit', 'MESSAGE']];
    return hasCommits ? [[]] : [];
  }

  private async withWorktree(work: (held: HeldWorktree) => Promise<void>): Promise<void> {
    const { site, busId } = this.worker;
    const { environment, signal } = this.context;
    if (!lstatIfPresent(worktreeFile(site, busId))) return;
    await withWorktreeLock(site, busId, signal, async (lock) => {
      const record = readWorktree(site, busId);
      if (record)
        await work(
          new HeldWorktree(site, busId, record, new Git(toEnvironment(environment), signal, [lock])),
        );
    });
  }
}

/** For a worktree that was made for an agent whose spec was then refused. */
export async function removeUnused(site: Site, busId: string, context: Context): Promise<void> {
  const worker = { site, busId, declarations: await discover(site) };
  const remover = new Remover(
    worker,
    busId,
    { ids: [busId], skipTeardown: true },
    { ...context, events: {} },
  );
  await remover.removeWork();
  remover.leaveOwner();
}

function workspaceIfWorktree(
  { site, busId, declarations }: Worker,
  home: string | undefined,
): string | undefined {
  const spec = declarations.specStatusOf(busId, site.host);
  const folder = spec.kind === 'valid' ? declaredWorkspace(site, spec, home) : null;
  return folder === null ? undefined : unrecordedWorktree(folder)?.path;
}
