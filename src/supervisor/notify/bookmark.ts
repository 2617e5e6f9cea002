import * as v from 'valibot';
import { bestEffort } from '../../base/errors.js';
import { replaceFile } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { StoredFormat } from '../../base/json.js';
import type { JournalEvent } from '../../catalog/journal.js';
import { hostPath, type Site } from '../../catalog/paths.js';

const HOLD = v.object({ at: v.string(), agent: v.string(), runtimeId: v.string(), message: v.string() });
type ToldHold = v.InferOutput<typeof HOLD>;

const FORMAT = new StoredFormat(
  1,
  v.object({
    /** The digest of the last event that has been dealt with; null if there had been none. */
    after: v.nullable(v.string()),
    holds: v.array(HOLD),
  }),
);

const digestOf = (event: JournalEvent): string => sha256(JSON.stringify(event));

/** What has been told, so that the next supervisor goes on from there. */
export class Bookmark {
  /** How many of the journal's events an earlier supervisor has dealt with. The first to notify starts from its own time. */
  readonly start: number;
  private last: JournalEvent | undefined;
  private readonly holds = new Map<string, ToldHold>();
  /** Each supervisor finds these anew. */
  private readonly inherited: Set<string>;
  private isSaved = false;

  constructor(
    private readonly site: Site,
    past: JournalEvent[],
  ) {
    const stored = FORMAT.read(hostPath(site, 'notified.json'));
    // To tell something twice is better than not at all.
    const { after, holds } = typeof stored === 'string' ? { after: null, holds: [] } : stored;
    this.start =
      stored === 'missing' ? past.length : past.findLastIndex((event) => digestOf(event) === after) + 1;
    this.last = past[this.start - 1];
    for (const hold of holds) this.holds.set(hold.runtimeId, hold);
    this.inherited = new Set(this.holds.keys());
  }

  pass(event: JournalEvent): void {
    this.last = event;
    this.isSaved = false;
    if (event.type !== 'launch' && event.type !== 'unpublish') return;
    for (const [runtimeId, { at, agent }] of this.holds)
      if (at < event.at && (event.type === 'launch' ? runtimeId === event.runtimeId : agent === event.agent))
        this.holds.delete(runtimeId);
  }

  /** Gives whether it is news. */
  noteHold(hold: ToldHold): boolean {
    const { runtimeId, message } = hold;
    if (this.inherited.delete(runtimeId) && this.holds.get(runtimeId)?.message === message) return false;
    this.holds.set(runtimeId, hold);
    this.isSaved = false;
    return true;
  }

  /** If it fails, the next call tries again. */
  save(): void {
    if (this.isSaved) return;
    const { site, last } = this;
    const text = FORMAT.encode({ after: last ? digestOf(last) : null, holds: [...this.holds.values()] });
    bestEffort(() => {
      replaceFile(hostPath(site, 'notified.json'), text, { stagingFolder: hostPath(site, 'staging') });
      this.isSaved = true;
    });
  }
}
