import fs from 'node:fs';
import { bestEffort, messageOf } from '../../base/errors.js';
import { toPrintableJson } from '../../base/text.js';
import { type JournalEvent, JournalReader } from '../../catalog/journal.js';
import { hostPath, type Site } from '../../catalog/paths.js';
import { findServer, linkToAgent, type Server } from '../../catalog/servers.js';
import { isSelected, type Selection } from '../../runtime/observe/selection.js';
import { problemOf } from '../../runtime/prompts/transcripts.js';
import type { Change } from '../reconcile/report.js';
import { Bookmark } from './bookmark.js';
import { type Judge, needsSettling, type Occasion, Occasions } from './occasions.js';
import { Outbox } from './outbox.js';

const POLL_MS = 200;
const SETTLES_MS = 500;

/** What `up --notify` gives its command, as one line. */
export interface Notification extends Omit<JournalEvent, 'type'> {
  schema: 'tenure.notification.v1';
  event: Occasion;
  catalog: string;
  /** The agent's page. Null unless `tenure serve` runs. */
  url: string | null;
}

/** For a supervisor without a command: nobody wants to hear, weeks later, what happened under it. */
export function stopNotifying(site: Site): void {
  bestEffort(() => fs.unlinkSync(hostPath(site, 'notified.json')));
}

/** Runs a command for each occasion, from where the last supervisor left off. */
export class Notifier {
  private readonly journal: JournalReader;
  private readonly occasions = new Occasions();
  private readonly bookmark: Bookmark;
  private readonly outbox: Outbox;
  private readonly due: { event: JournalEvent; judge: Judge; atMs: number }[] = [];
  private readonly timer: NodeJS.Timeout;
  private lastFailure: string | undefined;

  constructor(
    private readonly site: Site,
    private readonly selection: Selection,
    command: string,
    private readonly onFailure: (message: string) => void,
  ) {
    this.journal = new JournalReader(hostPath(site, 'journal.jsonl'));
    const past = this.journal.read();
    this.bookmark = new Bookmark(site, past);
    this.outbox = new Outbox(site, command, (message) => onFailure(`the notify command ${message}`));
    // What has been told is not told again, but it says which stops are under way.
    for (const event of past.slice(0, this.bookmark.start)) this.occasions.take(event);
    this.take(past.slice(this.bookmark.start));
    this.poll(Infinity);
    this.timer = setInterval(() => this.poll(performance.now()), POLL_MS);
  }

  /** Holds come from the supervisor itself, since on a full disk the journal takes none. */
  hear({ holdCode: code, isFailure, agent, runtimeId, message }: Change): void {
    // These two have events of their own.
    if (code === 'parked' || code === 'over-budget') return;
    if (code === undefined || !isFailure || agent === null) return;
    const at = new Date().toISOString();
    if (runtimeId !== null && !this.bookmark.noteHold({ at, agent, runtimeId, message })) return;
    this.tell({ at, host: this.site.host, agent, runtimeId, message, details: { code } }, 'failed');
  }

  close(): void {
    clearInterval(this.timer);
    this.poll(Infinity);
    this.outbox.close();
  }

  private take(events: JournalEvent[]): void {
    for (const event of events) {
      const atMs = needsSettling(event) ? performance.now() + SETTLES_MS : 0;
      this.due.push({ event, judge: this.occasions.take(event), atMs });
    }
  }

  private poll(untilMs: number): void {
    const { due, bookmark } = this;
    try {
      this.take(this.journal.read());
      this.lastFailure = undefined;
    } catch (error) {
      if (messageOf(error) !== this.lastFailure)
        this.onFailure(`nothing can be notified: ${messageOf(error)}`);
      this.lastFailure = messageOf(error);
    }
    const firstLater = due.findIndex(({ atMs }) => atMs > untilMs);
    for (const { event, judge } of due.splice(0, firstLater < 0 ? due.length : firstLater)) {
      const news = judge();
      if (news) this.tell({ ...event, ...news }, news.occasion);
      bookmark.pass(event);
    }
    // In this order, a supervisor that is killed in between loses nothing and repeats nothing.
    bookmark.save();
    this.outbox.sendDue();
  }

  /** A notification is worth sending without it. */
  private linkTo(agent: string): string | null {
    let server: Server | undefined;
    const problem = problemOf(() => (server = findServer(hostPath(this.site, 'servers'))));
    if (problem !== null) this.onFailure(`a notification has no link: ${problem}`);
    return server ? linkToAgent(server, agent) : null;
  }

  private tell(
    { at, host, agent, runtimeId, message, details }: Omit<JournalEvent, 'type'>,
    event: Occasion,
  ): void {
    if (agent === null || !isSelected(this.selection, agent, runtimeId)) return;
    const about = { at, catalog: this.site.catalog, host, agent, runtimeId, message, details };
    const notification: Notification = {
      schema: 'tenure.notification.v1',
      event,
      ...about,
      url: this.linkTo(agent),
    };
    this.outbox.add(at, `${toPrintableJson(notification)}\n`);
  }
}
