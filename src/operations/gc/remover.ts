import { messageOf, TenureError } from '../../base/errors.js';
import { describeDeletionBlockers } from '../../catalog/deletion/blocker.js';
import { TreeMeter } from '../../catalog/deletion/measure-tree.js';
import { assess, type Assessment, type Candidate, classOf, statOfCandidate } from './assess.js';
import { watchPackageManagers } from './holders/package-managers.js';
import type { Survey } from './survey.js';

/**
 * `not-safe`: the audit did not class it `safe_now`. `changed`: it did, but the facts have moved since.
 * `not-named`: it goes only if `--only` names it.
 */
export type SkipCode = 'not-safe' | 'changed' | 'gone' | 'unknown' | 'target-reached' | 'not-named';

export interface Skip {
  code: SkipCode;
  reason: string;
}

/** Removes candidates of a frozen set one by one, each only if it still is what was judged. */
export class Remover {
  checkMs = 0;
  removeMs = 0;
  /** The paths that went by the same command as an earlier one. */
  private readonly takenAlready = new Set<string>();
  private findNewManager: ReturnType<typeof watchPackageManagers> | undefined;
  private cacheSkip: Skip | undefined;

  /** `approved` are all the candidates that this run may remove. */
  constructor(
    private readonly approved: Candidate[],
    private readonly takeSurvey: () => Promise<Survey>,
  ) {
    this.watchManagers();
  }

  hasTaken({ path }: Candidate): boolean {
    return this.takenAlready.has(path);
  }

  async remove(frozen: Candidate): Promise<{ bytes: number } | Skip> {
    if (this.hasTaken(frozen)) return { bytes: frozen.bytes };
    const startMs = performance.now();
    const checked = await this.check(frozen).finally(() => (this.checkMs += performance.now() - startMs));
    if ('code' in checked) return checked;
    const checkedAtMs = performance.now();
    return this.carryOut(checked).finally(() => (this.removeMs += performance.now() - checkedAtMs));
  }

  /** One package manager may start another, or fill a folder that was just cleared, so any new one stops all. */
  private watchManagers(): void {
    if (this.cacheSkip || !this.approved.some(({ kind }) => kind === 'cache')) return;
    try {
      const newcomer = (this.findNewManager ??= watchPackageManagers())();
      if (newcomer)
        this.cacheSkip = {
          code: 'changed',
          reason: `${newcomer.manager} started during this run, as pid ${newcomer.pid}`,
        };
    } catch (error) {
      this.cacheSkip = { code: 'unknown', reason: messageOf(error) };
    }
  }

  private async check(frozen: Candidate): Promise<Assessment | Skip> {
    const fresh = await assess(frozen.kind, frozen.path, new TreeMeter(), this.takeSurvey);
    this.watchManagers();
    // A worktree that was deleted by hand leaves a registration, which the audit did not judge.
    if (!fresh || (fresh.record && fresh.candidate.action !== frozen.action))
      return statOfCandidate(frozen.path)
        ? { code: 'changed', reason: `it is no longer a ${frozen.kind} that gc may offer` }
        : { code: 'gone', reason: 'it is already gone' };
    const { candidate, record } = fresh;
    if (frozen.kind === 'cache' && this.cacheSkip) return this.cacheSkip;
    if (candidate.class !== 'safe_now')
      return {
        code: candidate.class === 'unknown' ? 'unknown' : 'changed',
        reason: candidate.reasons.join('; '),
      };
    const unapproved = record?.takesAlso?.find((path) => !this.approved.some((one) => one.path === path));
    const drift =
      unapproved === undefined
        ? describeDrift(frozen, candidate)
        : `its removal would also take ${unapproved}, which is not in this set`;
    return drift === undefined ? fresh : { code: 'changed', reason: drift };
  }

  private async carryOut({ candidate, judgement, record }: Assessment): Promise<{ bytes: number } | Skip> {
    const blockers = (await judgement?.remove()) ?? [];
    if (blockers.length > 0)
      return {
        code: classOf(blockers) === 'unknown' ? 'unknown' : 'changed',
        reason: describeDeletionBlockers(blockers),
      };
    for (const path of record?.takesAlso ?? []) this.takenAlready.add(path);
    if (judgement?.isPruned) {
      const left = await new TreeMeter().measure(candidate.path);
      return { bytes: Math.max(0, candidate.bytes - left.unsharedBytes) };
    }
    if (!record && statOfCandidate(candidate.path))
      throw new TenureError(
        'io',
        'It is there again after its removal; something may still be writing to it.',
      );
    return { bytes: candidate.bytes };
  }
}

function describeDrift(frozen: Candidate, fresh: Candidate): string | undefined {
  if (fresh.engine !== undefined)
    return frozen.engine === fresh.engine ? undefined : `the audit was of another engine, ${frozen.engine}`;
  const [before, now] = [frozen.identity, fresh.identity];
  if (!before || before.device !== now?.device || before.inode !== now.inode)
    return 'it was replaced after the audit';
  return before.gitHead === now.gitHead ? undefined : `its head moved to ${now.gitHead} after the audit`;
}
