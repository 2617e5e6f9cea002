import type { Site } from '../../catalog/paths.js';
import { isAlive } from '../../platform/proc.js';
import type { Holder } from './holders.js';
import { sightingOf } from './sighting.js';
import { openSpan, type Span, updateSpan } from './spans.js';

// A program notes a new conversation a moment after it has opened it.
const NOTED_WITHIN_MS = 250;
const MOST_TURNS = 200;

/** One launch's spans, in step with the conversations that its processes have open. */
export class SpanKeeper {
  open: Span[] = [];
  hasHadAny = false;
  private lookedAtMs: number;
  private readonly unsaved = new Map<Span, typeof openSpan>();

  constructor(
    private readonly site: Site,
    private readonly launch: { busId: string; tag: string; startedAtMs: number; named: string | undefined },
  ) {
    this.lookedAtMs = launch.startedAtMs;
  }

  /** Gives those that have ended. */
  update(holders: Holder[], isBusy: boolean): Span[] {
    const ended = this.open.filter(({ process, conversation }) => {
      const own = holders.filter((holder) => holder.process.pid === process?.pid);
      // A process that shows none may be in the middle of rewriting its note.
      return own.length === 0
        ? !!process && !isAlive(process)
        : !own.some((one) => one.conversation === conversation);
    });
    this.end(ended);
    const { busId, tag, startedAtMs, named } = this.launch;
    // The first may be found late, as by a keeper that was busy.
    const fromMs = this.hasHadAny ? Math.max(startedAtMs, this.lookedAtMs - NOTED_WITHIN_MS) : startedAtMs;
    for (const { process, adapter, home, conversation, plannedTranscript } of holders) {
      if (this.open.some((span) => span.conversation === conversation)) continue;
      const times = { fromMs, untilMs: null, turnsAtMs: [] };
      const span = {
        busId,
        tag,
        adapter: adapter.name,
        home,
        conversation,
        plannedTranscript,
        named,
        process: sightingOf(process),
        ...times,
        isBusy,
      };
      this.open.push(span);
      this.unsaved.set(span, openSpan);
      this.hasHadAny = true;
    }
    this.lookedAtMs = Date.now();
    return ended;
  }

  noteTurn(atMs: number): void {
    for (const span of this.open)
      this.change(span, {
        isBusy: true,
        turnsAtMs: [...span.turnsAtMs, Math.max(atMs, span.fromMs)].slice(-MOST_TURNS),
      });
  }

  noteRest(spans: Span[]): void {
    for (const span of spans) if (span.isBusy) this.change(span, { isBusy: false });
  }

  noteAwaited(span: Span, awaitsTranscript: boolean): void {
    if (!!span.awaitsTranscript !== awaitsTranscript) this.change(span, { awaitsTranscript });
  }

  end(spans: Span[]): void {
    for (const span of spans) this.change(span, { untilMs: Date.now() });
    this.open = this.open.filter((span) => !spans.includes(span));
  }

  /** Throws if the disk does not take them. The next call tries again. */
  save(): void {
    for (const [span, write] of this.unsaved) {
      write(this.site, span);
      this.unsaved.delete(span);
    }
  }

  private change(span: Span, fields: Partial<Span>): void {
    Object.assign(span, fields);
    if (!this.unsaved.has(span)) this.unsaved.set(span, updateSpan);
  }
}
