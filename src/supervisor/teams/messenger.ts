import { messageOf, TenureError } from '../../base/errors.js';
import type { Declarations } from '../../catalog/declarations.js';
import { JournalReader } from '../../catalog/journal.js';
import { readOwnerNote } from '../../catalog/owner-notes.js';
import { hostPath, type Site } from '../../catalog/paths.js';
import { PromptStore } from '../../runtime/prompts/store.js';
import type { Agent } from '../../spec/types.js';
import { mailOnce } from '../mail/own-mail.js';
import { type DatedLetter, letterOnNeed, letterOnTurn } from './letters.js';
import { Needs } from './needs.js';

const LOOK_EVERY_MS = 250;
// One that is over within this time is not worth a turn of the owner's.
const NEED_LASTS_MS = 1000;
const RETRY_MS = 5000;

interface Helper {
  declarations: Declarations;
  agent: Agent;
  dueAtMs: number;
  /** The prompts and the needs that have been dealt with. The names of the letters keep a new supervisor from repeating them. */
  told: Set<string>;
  lastFailure?: string | undefined;
}

/** Tells owners by mail what has become of their helpers. An event is only a reason to look. Without helpers, it does nothing. */
export class Messenger {
  private readonly helpers = new Map<string, Helper>();
  private readonly needs = new Needs();
  private readonly journal: JournalReader;
  private timer: NodeJS.Timeout | undefined;
  private looking: Promise<void> | undefined;

  constructor(
    private readonly site: Site,
    private readonly onFailure: (busId: string, message: string) => void,
  ) {
    this.journal = new JournalReader(hostPath(site, 'journal.jsonl'));
  }

  update(declarations: Declarations, busId: string): void {
    const spec = declarations.specStatusOf(busId, this.site.host);
    if (spec.kind === 'broken' || spec.kind === 'duplicated') return;
    if (spec.kind === 'valid' && spec.agent.owner && spec.agent.desiredState !== 'retired') {
      const helper = this.helpers.get(busId) ?? { told: new Set<string>() };
      this.helpers.set(busId, Object.assign(helper, { declarations, agent: spec.agent, dueAtMs: 0 }));
    } else this.helpers.delete(busId);
    if (this.helpers.size === 0) this.stop();
    else
      this.timer ??= setInterval(
        () => void (this.looking ??= this.look().finally(() => (this.looking = undefined))),
        LOOK_EVERY_MS,
      );
  }

  async close(): Promise<void> {
    this.helpers.clear();
    this.stop();
    await this.looking;
  }

  private stop(): void {
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private async look(): Promise<void> {
    for (const helper of this.helpers.values())
      try {
        this.readJournal();
        if (helper.dueAtMs > performance.now()) continue;
        helper.dueAtMs = Infinity;
        await this.tell(helper);
        helper.lastFailure = undefined;
      } catch (error) {
        if (messageOf(error) !== helper.lastFailure)
          this.onFailure(helper.agent.busId, `its owner cannot be told of it: ${messageOf(error)}`);
        Object.assign(helper, { lastFailure: messageOf(error), dueAtMs: performance.now() + RETRY_MS });
      }
  }

  private readJournal(): void {
    for (const event of this.journal.read()) {
      this.needs.take(event);
      const helper = this.helpers.get(event.agent ?? '');
      if (helper) helper.dueAtMs = 0;
    }
  }

  private async tell(helper: Helper): Promise<void> {
    const { declarations, agent, told } = helper;
    const note = readOwnerNote(this.site, agent.busId);
    if (!note || note.isUnpublished || agent.ownerProblem !== undefined) return;
    const news = [...this.turnsOf(agent), ...this.needsOf(helper)];
    for (const [key, write] of news) {
      const letter = told.has(key) ? undefined : write();
      // What it did before it had this owner is no news.
      if (letter && letter.atMs >= note.atMs)
        await mailOnce(declarations, note.owner, letter).catch(unlessRetired);
      told.add(key);
    }
    helper.told = new Set(news.map(([key]) => key));
  }

  private turnsOf({ busId, tasks }: Agent): [string, () => DatedLetter | undefined][] {
    return tasks.flatMap(({ name }) => {
      const store = new PromptStore(this.site, { busId, task: name });
      const entries = store.list();
      return entries
        .filter(({ state }) => state === 'ended')
        .map((entry): [string, () => DatedLetter | undefined] => [
          entry.id,
          () => letterOnTurn(store, entries, entry),
        ]);
    });
  }

  private needsOf(helper: Helper): [string, () => DatedLetter][] {
    const { busId } = helper.agent;
    return this.needs.of(busId).flatMap(({ first, last }): [string, () => DatedLetter][] => {
      const ageMs = Date.now() - Date.parse(first.at);
      if (ageMs < 0 || ageMs >= NEED_LASTS_MS)
        return [[`${first.at} ${first.type}`, () => letterOnNeed(busId, first, last)]];
      helper.dueAtMs = 0;
      return [];
    });
  }
}

/** On a cluster, only the answer tells that. */
function unlessRetired(error: unknown): void {
  if (!(error instanceof TenureError && error.code === 'retired')) throw error;
}
