import { basename, dirname } from 'node:path';
import { bestEffort, messageOf, TenureError } from '../../base/errors.js';
import type { Mailbox } from '../../catalog/mail/mailbox.js';
import { type Notices, readNotices, writeNotices } from '../../catalog/mail/notices.js';
import { readPresence } from '../../catalog/presence.js';
import { monotonicMs } from '../../platform/clocks.js';
import { FolderWatches } from '../../platform/watches.js';
import { isBetweenTurns } from '../../runtime/activity/activity.js';
import { type TerminalAddress, type TerminalLink, withTerminal } from '../../runtime/link.js';
import { readHistories } from '../../runtime/observe/history.js';
import { readRecords } from '../../runtime/record-store.js';
import { askToWake } from '../../runtime/sleep/sleeping.js';
import { nextNotice, type Notice } from './notice.js';

const RETRY_MS = 2000;
const GATHER_MS = 10;
// Short, since the keeper knows nothing of what is archived meanwhile. It is long enough to tell a draft.
const TYPE_WITHIN_MS = 3000;

export interface Recipient {
  terminal: TerminalAddress;
  mailbox: Mailbox;
  statusPath: string;
}

/** A stop that was ordered clears the attempts. */
function followsCrash({ site, runtimeId }: TerminalAddress): boolean {
  const history = readHistories(site, [runtimeId]).get(runtimeId);
  return history !== undefined && ('unreadable' in history || history.attemptsAtMs.length > 0);
}

/** Tells one agent of its mail, through its keeper's line of prompts. At rest it has no timer and no connection. */
export class Announcer {
  private readonly watches: FolderWatches;
  private backlog: ReadonlySet<string> | undefined;
  /** Kept here too, so that a full disk cannot make a notice repeat. */
  private notices: Notices | undefined;
  private lastFailure: string | undefined;
  private isClosed = false;
  private isWoken = false;
  private onWake = (): void => undefined;

  constructor(
    readonly recipient: Recipient,
    private readonly onFailure: (message: string) => void,
  ) {
    this.watches = new FolderWatches((path, error) =>
      this.report(`${path} cannot be watched, so its mail waits for the next rescan: ${error.message}`),
    );
    void this.run();
  }

  /** Makes it read the facts again. */
  wake(): void {
    this.isWoken = true;
    this.onWake();
  }

  close(): void {
    this.isClosed = true;
    this.watches.close();
    this.wake();
  }

  private async run(): Promise<void> {
    while (!this.isClosed) {
      this.isWoken = false;
      let restMs = RETRY_MS;
      try {
        restMs = await this.step();
      } catch (error) {
        if (!(error instanceof TenureError && error.code === 'not-running')) {
          if (!(error instanceof TenureError && error.code === 'over-budget'))
            this.report(`its mail cannot be announced: ${messageOf(error)}`);
          bestEffort(() => this.note({ problem: messageOf(error) }));
        }
      }
      await this.rest(restMs);
    }
  }

  /** Types the next notice, if it can. Gives how long to rest. */
  private async step(): Promise<number> {
    const { terminal, mailbox } = this.recipient;
    this.watch();
    const unread = mailbox.unread();
    this.backlog ??= new Set(unread);
    this.notices ??= readNotices(terminal.site, terminal.busId);
    const stillUnread = new Set(unread);
    const told = new Map([...this.notices.told].filter(([name]) => stillUnread.has(name)));
    if (told.size < this.notices.told.size) this.note({ told });
    if (unread.length === 0) return (this.note({ problem: null }), Infinity);

    const [record] = readRecords(terminal.site, [terminal.runtimeId]).records;
    if (!record || this.isHeld()) return RETRY_MS;
    const { tag, claim } = record;
    // A sleep is no reason to tell it again.
    const beforeSleep = [...told].filter(([, last]) => last.tag === claim?.wokenFrom);
    for (const [name, last] of beforeSleep) told.set(name, { ...last, tag });
    if (beforeSleep.length > 0) this.note({ told });
    const earlier = [...told].filter(([, last]) => last.tag !== tag && last.times > 0);
    if (earlier.length > 0 && !followsCrash(terminal)) {
      for (const [name, last] of earlier) told.set(name, { ...last, times: 0 });
      this.note({ told });
    }
    const notice = nextNotice(mailbox, { unread, told, tag, backlog: this.backlog });
    if (!notice) return Infinity;
    if (askToWake(terminal, 'mail')) return RETRY_MS;
    return withTerminal(terminal, async (link) =>
      link.tag === tag && (await this.awaitPause(link)) ? this.type(link, notice) : 0,
    );
  }

  /** True if the program is between turns. Else it waits for any change, after which the facts are out of date. */
  private async awaitPause(link: TerminalLink): Promise<boolean> {
    let isFree: boolean | undefined;
    const wake = (): void => void (isFree === false && this.wake());
    link.client.on('close', wake).on('message', (message) => {
      const isPause = message.type === 'activity' && isBetweenTurns(message.activity.state);
      if (isPause || message.type === 'ended') wake();
      if (message.type === 'activity') isFree ??= isPause;
    });
    await link.ask('follow', {});
    if (isFree) return !this.isWoken;
    this.note({ problem: null });
    await this.rest(Infinity);
    isFree = undefined;
    return false;
  }

  private async type(link: TerminalLink, { names, line, key }: Notice): Promise<number> {
    const { inbox } = this.recipient.mailbox;
    // Hanging up withdraws the prompt. If it was typed already, its key keeps it from being typed again.
    this.onWake = () =>
      bestEffort(() => {
        if (this.isClosed || this.isHeld() || !names.some((name) => inbox.has(name))) link.client.close();
      });
    const deadlineMs = monotonicMs() + TYPE_WITHIN_MS;
    const reply = await link.ask('prompt', { text: line, wait: false, deadlineMs, key });
    if (reply.typedAt === null && reply.outcome !== 'submitted') {
      this.note({ problem: reply.outcome === 'blocked' ? reply.message : null });
      return reply.outcome === 'timeout' ? 0 : RETRY_MS;
    }
    const told = new Map(this.notices?.told);
    for (const name of names) told.set(name, { tag: link.tag, times: (told.get(name)?.times ?? 0) + 1 });
    this.note({ told, problem: null });
    this.lastFailure = undefined;
    return 0;
  }

  private isHeld(): boolean {
    return readPresence(this.recipient.statusPath) === 'dnd';
  }

  /** The inbox may not be there yet, so the folders above it are watched too. */
  private watch(): void {
    const { mailbox, statusPath } = this.recipient;
    const { path } = mailbox.inbox;
    const awaited = [basename(statusPath), basename(dirname(path)), basename(path)];
    for (const folder of [dirname(statusPath), dirname(path)])
      this.watches.watch(folder, (name) => void ((name === null || awaited.includes(name)) && this.wake()));
    this.watches.watch(path, (name) => void (name?.startsWith('.') || this.wake()));
  }

  private note(change: Partial<Notices>): void {
    if (!this.notices || (!change.told && change.problem === this.notices.problem)) return;
    const { site, busId } = this.recipient.terminal;
    this.notices = { ...this.notices, ...change };
    writeNotices(site, busId, this.notices);
  }

  private report(message: string): void {
    if (message !== this.lastFailure) this.onFailure(message);
    this.lastFailure = message;
  }

  /** Until it is woken, or the time has passed. Other work always gets a turn, and events in a burst are gathered. */
  private async rest(ms: number): Promise<void> {
    if (!this.isWoken && ms > 0)
      await new Promise<void>((resolve) => {
        const timer = Number.isFinite(ms) ? setTimeout(resolve, ms) : undefined;
        this.onWake = () => (clearTimeout(timer), resolve());
      });
    this.onWake = () => undefined;
    await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
  }
}
