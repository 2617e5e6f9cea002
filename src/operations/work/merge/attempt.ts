import { TenureError } from '../../../base/errors.js';
import { lastLines, listSome, shellCommand } from '../../../base/text.js';
import { commandFor } from '../../../catalog/site.js';
import type { Agent } from '../../../spec/types.js';
import { branchOf } from '../../../supervisor/worktree/repository.js';
import { forkPoint } from '../fork-point.js';
import type { HeldWorktree } from '../held.js';
import { unmergedCommits } from '../remove/assess.js';
import { forgetMeasure } from '../size/store.js';
import { type Move, moveBase, refuseFilesInTheWay, refuseUnmovable } from './base.js';
import { commitFiles, commitTree, findUncommitted, rebase, withIndexCopy } from './commits.js';
import { refuseOtherBranch, refuseUnfinished, refuseUnpushedSubmodules } from './fitness.js';
import type { Pause } from './pause.js';
import { type Merged, MergeRefusal } from './result.js';
import { setChangesAside, switchBack, switchToResult } from './switching.js';

export interface MergeOrder {
  /** As the caller wrote it, for advice. */
  name: string;
  base: string;
  squash?: boolean | undefined;
  commit?: string | undefined;
  spec: { agent: Agent; path: string } | undefined;
  pause: Pause;
  onOutput?: ((text: string) => unknown) | undefined;
}

/** One merge, between two turns and under the worktree's lock. The base moves last, so a failure has only the worktree to put back. */
export class Attempt {
  constructor(
    private readonly held: HeldWorktree,
    private readonly order: MergeOrder,
  ) {}

  async run(): Promise<Merged> {
    const { held, order } = this;
    const { git, record } = held;
    const from = await this.baseTip();
    // An earlier merge was killed, before or after it moved the base.
    if (record.merging && !(await git.isAncestor(record.path, record.merging.result, from)))
      await switchBack(held);
    if (held.record.merging) held.note({ merging: undefined });

    await refuseUnfinished(held);
    await refuseOtherBranch(held, order.base);
    const head = await git.text(record.path, ['rev-parse', '--verify', 'HEAD']);
    const work = await this.withUncommitted(head);
    const move = { branch: order.base, from, to: await this.resultOf(work, from) };
    if (move.to === from) return this.done('unchanged', move);

    await refuseUnpushedSubmodules(held, move);
    await refuseUnmovable(git, record, move);
    await refuseFilesInTheWay(git, record.path, work, move.to, { isClean: true });
    const index = await withIndexCopy(held, (env) => git.text(record.path, ['write-tree'], { env }));
    try {
      await switchToResult(held, { head, index, work, result: move.to });
      await this.check(move);
      await git.alone(record.repository, (alone) => moveBase(alone, record, move));
    } catch (error) {
      const cause = (await order.pause.holds()) ? await switchBack(held) : 'it has had a turn meanwhile';
      if (cause !== undefined && error instanceof Error)
        error.message += ` Its worktree stays rebased, with all of its work, since ${cause}.`;
      throw error;
    }
    held.note({ merging: undefined });
    forgetMeasure(held.site, held.busId);
    return this.done('merged', move);
  }

  private async done(status: Merged['status'], { branch, from, to }: Move): Promise<Merged> {
    const { busId, git, record } = this.held;
    const commits = Number(await git.text(record.path, ['rev-list', '--count', `${from}..${to}`]));
    const isChecked = status === 'merged' && this.order.spec?.agent.check !== undefined;
    return { status, busId, base: branch, before: from, after: to, commits, isChecked };
  }

  private hint(command: string, ...words: string[]): string {
    return commandFor(this.held.site, command, this.order.name, ...words);
  }

  private async baseTip(): Promise<string> {
    const { git, record } = this.held;
    const ref = `refs/heads/${this.order.base}`;
    const isBranch =
      (await git.call(record.path, ['show-ref', '--verify', '--quiet', ref], { noCode: 1 })).code === 0;
    if (isBranch) return git.text(record.path, ['rev-parse', '--verify', ref]);
    const fix = `Name the one to merge into: ${this.hint('merge', '--into', 'BRANCH')}`;
    throw new TenureError('not-found', `There is no branch ${this.order.base}. ${fix}`);
  }

  /** The commit that holds all of the agent's work. */
  private async withUncommitted(head: string): Promise<string> {
    const { held, order } = this;
    const changes = await findUncommitted(held);
    const { all, nested } = changes;
    if (all.length === 0) return head;
    if (nested.length > 0)
      throw new MergeRefusal(
        'uncommitted',
        `${held.busId} has work in another repository, which no commit here can hold: ${listSome(nested, 10)}. Commit and push it there, or move it away.`,
        nested,
      );
    if (order.commit !== undefined)
      return commitFiles(held, changes, { parent: head, message: order.commit, runsHooks: true });
    const fix = this.hint('merge', ...(order.squash ? ['--squash'] : []), '--commit', 'MESSAGE');
    throw new MergeRefusal(
      'uncommitted',
      `${held.busId} has uncommitted work: ${listSome(all, 10)}. To commit and merge it: ${fix}`,
      all,
    );
  }

  /** The commits up to it leave the agent's branch. Those that nothing else has are taken along instead. */
  private async forkOf(work: string, onto: string): Promise<string> {
    const { git } = this.held;
    const record = { ...this.held.record, base: this.order.base };
    const { path, branch, base } = record;
    const fork = await forkPoint(git, record, work);
    const own = [branch, (await branchOf(git, path)) ?? branch];
    if ((await unmergedCommits(git, record, [fork], own)).length === 0) return fork;
    // The base had them once, and its owner has dropped them.
    const formerTip = await git.text(path, ['merge-base', '--fork-point', `refs/heads/${base}`, fork], {
      noCode: 1,
    });
    return formerTip === fork ? fork : forkPoint(git, { ...record, start: formerTip || onto }, work);
  }

  /** What the base is to become. */
  private async resultOf(work: string, onto: string): Promise<string> {
    const { held, order } = this;
    const { git, record, busId } = held;
    const { base } = order;
    const fork = await this.forkOf(work, onto);
    const log = (...words: string[]): Promise<string> =>
      git.text(record.path, ['log', '--no-show-signature', '--reverse', ...words, `${fork}..${work}`, '--']);
    if (fork === work) return onto;

    let tip = work;
    if (order.squash) {
      const [tree, forkTree] = (
        await git.text(record.path, ['rev-parse', `${work}^{tree}`, `${fork}^{tree}`])
      ).split('\n');
      if (tree === undefined || tree === forkTree) return onto;
      tip = await commitTree(held, tree, fork, order.commit ?? (await log('--no-merges', '--format=%B')));
    }
    if (fork === onto) return tip;
    if (!order.squash && (await log('--merges', '--format=%H')) !== '')
      throw new MergeRefusal(
        'conflict',
        `The work of ${busId} has a merge commit, whose own changes a rebase would drop. To merge it as one commit: ${this.hint('merge', '--squash')}`,
      );
    return rebase(held, fork, tip, onto).catch((error) => {
      if (!(error instanceof MergeRefusal)) throw error;
      error.remedy = `Commit your work, rebase it on ${base}, and resolve the conflicts.`;
      const ask = this.hint('prompt', error.remedy);
      error.message = `The work of ${busId} conflicts with ${base} in ${error.message}. Nothing was changed. To have that resolved: ${ask}`;
      throw error;
    });
  }

  private async check({ branch, to }: Move): Promise<void> {
    const { held, order } = this;
    const { spec, pause } = order;
    const outcome =
      spec?.agent.check === undefined ? undefined : await held.run('check', spec, order.onOutput);
    if (!(await pause.holds()) || (await held.git.commit(held.record.path, 'HEAD')) !== to) {
      // What was written in that time may be the agent's work.
      if (outcome) held.note({ runs: held.record.runs.slice(0, -1) });
      throw new MergeRefusal('busy', `${held.busId} has gone on working during the merge. Merge again.`);
    }
    if (!outcome) return;
    const { all, untracked } = await findUncommitted(held);
    const edited = all.slice(0, all.length - untracked.length);
    if (outcome.code === 0 && edited.length === 0) return;

    const aside = await setChangesAside(held);
    const output = lastLines(outcome.output);
    const verdict =
      outcome.code === 0
        ? `The check passed, but not on what would be merged: ${listSome(edited)} changed while it ran`
        : `The check exited with ${outcome.code}${output && `: ${output}`}`;
    const remedy = `Rebase your work on ${branch}, make this pass, and commit what it changes: ${spec?.agent.check}`;
    const refusal = new MergeRefusal(
      'check-failed',
      [
        `${verdict}. Nothing was merged.`,
        aside &&
          `What changed as it ran (${listSome(all)}) is undone. To get it back: ${shellCommand('git', '-C', held.record.path, 'cherry-pick', '--no-commit', aside)}`,
        `To have it fixed: ${this.hint('prompt', remedy)}`,
      ]
        .filter(Boolean)
        .join('\n'),
    );
    throw Object.assign(refusal, { remedy });
  }
}
