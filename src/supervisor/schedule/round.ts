import fs from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { messageOf, TenureError } from '../../base/errors.js';
import { listFolder, lstatIfPresent, makeFolderDurably } from '../../base/files.js';
import { throwIfAborted } from '../../base/time.js';
import type { Declarations, SpecStatus } from '../../catalog/declarations.js';
import { recordEvent } from '../../catalog/journal.js';
import { ensureHostFolder, type Site } from '../../catalog/paths.js';
import { endTagged } from '../../platform/end-tagged.js';
import { withFolderLock } from '../../platform/locks.js';
import { newIndependentTag } from '../../platform/tags.js';
import type { TaskAddress } from '../../runtime/link.js';
import { discover } from '../../runtime/observe/discover.js';
import { specIsUnchanged } from '../../runtime/observe/observation.js';
import { isSelected, type Selection } from '../../runtime/observe/selection.js';
import { waitingIn } from '../../runtime/prompts/settling.js';
import { MOST_KEPT, newPromptId, promptsFolder, PromptStore } from '../../runtime/prompts/store.js';
import type { Schedule, Task } from '../../spec/types.js';
import { dingTerminalOf } from '../ding/terminal.js';
import type { ValidSpec } from '../launch/context.js';
import { clearSeat } from '../mail/succession.js';
import { queuePrompt, refuseCommands, requireRoom, tellKeeper } from '../queueing.js';
import type { Change } from '../reconcile/report.js';
import { askCondition } from './condition.js';
import { noteDue } from './due.js';
import {
  type Entry,
  NO_RECORD,
  type Place,
  readRecord,
  recordPath,
  type ScheduleOutcome,
  type ScheduleRecord,
  writeRecord,
} from './record.js';

export const RETRY_MS = 5000;

export interface RoundOptions {
  selection: Selection;
  signal: AbortSignal;
  onChange: (change: Change) => void;
}

type Result = [outcome: ScheduleOutcome, message: string];

/** All of a spec that a round goes by, but for what its `if` runs with. */
export function summariseSchedules(spec: SpecStatus): string {
  if (spec.kind !== 'valid') return spec.kind;
  const { schedules = [], desiredState } = spec.agent;
  const declared = schedules.map(({ cron, timezone, prompt, condition }) => [
    cron,
    timezone,
    prompt,
    condition,
  ]);
  return JSON.stringify([desiredState, dingTerminalOf(spec.agent)?.runtimeId, declared]);
}

/** Queues what is due for one agent. Gives the time of the next round, or null if only an edit can call for one. */
export async function queueDue(
  declarations: Declarations,
  busId: string,
  options: RoundOptions,
): Promise<number | null> {
  const { site } = declarations;
  const spec = declarations.specStatusOf(busId, site.host);
  // What comes due while a spec is broken counts as missed.
  if (spec.kind === 'broken' || spec.kind === 'duplicated') return null;
  const terminal = spec.kind === 'valid' && spec.agent.schedules ? dingTerminalOf(spec.agent) : undefined;
  const outdated = listFolder(promptsFolder(site, busId))
    .filter((task) => task !== terminal?.name)
    .map((task) => ({ site, busId, task }))
    .filter((place) => lstatIfPresent(recordPath(place)));
  // Another process may have gone by a newer spec.
  if (outdated.length > 0 && !specIsUnchanged({ specStatus: spec })) return Date.now() + RETRY_MS;
  for (const place of outdated) await forgetRecord(place);
  if (spec.kind !== 'valid' || !terminal || !isSelected(options.selection, busId, terminal.runtimeId))
    return null;
  clearSeat(declarations, spec.agent);
  return new Round(site, spec, terminal, options).run();
}

/** Else a schedule that is written again would make up for the time without it. */
async function forgetRecord(place: Place): Promise<void> {
  const record = readRecord(place);
  if (record !== 'damaged' && record.conditionTag !== null) await endTagged(record.conditionTag);
  fs.rmSync(recordPath(place), { force: true });
}

/** Each step is on the disk before it is taken, so the next round finishes one that was killed, and repeats no prompt. */
class Round {
  private readonly address: TaskAddress;
  private readonly store: PromptStore;
  private readonly schedules: Schedule[];
  private record = NO_RECORD;

  constructor(
    private readonly site: Site,
    private readonly spec: ValidSpec,
    private readonly terminal: Task,
    private readonly options: RoundOptions,
  ) {
    const { busId, schedules = [] } = spec.agent;
    this.address = { site, busId, task: terminal.name, runtimeId: terminal.runtimeId };
    this.store = new PromptStore(site, { busId, task: terminal.name });
    this.schedules = schedules;
  }

  async run(): Promise<number | null> {
    const stored = readRecord(this.address);
    if (stored !== 'damaged' && isSettled(stored) && isDeepStrictEqual(stored, this.look(stored)))
      this.record = stored;
    else {
      const folder = dirname(recordPath(this.address));
      const prepare = (): void => (ensureHostFolder(this.site), makeFolderDurably(folder));
      // `up --once` may run beside a supervisor, or beside another.
      const isCurrent = await withFolderLock(folder, { signal: this.options.signal, prepare }, async () => {
        // Whoever had the lock may have gone by a newer spec.
        if (!specIsUnchanged({ specStatus: this.spec })) return false;
        await this.work();
        return true;
      });
      if (!isCurrent) return Date.now() + RETRY_MS;
    }
    const { isResting, entries } = this.record;
    if (isResting) return null;
    return Math.min(
      ...entries.map(({ owed, timeline }) =>
        Math.min(timeline.periodMs, owed ? Date.now() + RETRY_MS : Infinity),
      ),
    );
  }

  private look(record: ScheduleRecord): ScheduleRecord {
    return noteDue(record, {
      schedules: this.schedules,
      isResting: this.spec.agent.desiredState !== 'running',
      nowMs: Date.now(),
      editedMs: fs.statSync(this.spec.path, { throwIfNoEntry: false })?.ctimeMs ?? Infinity,
      newPromptId,
    });
  }

  private async work(): Promise<void> {
    const stored = readRecord(this.address);
    if (stored === 'damaged')
      this.tell(null, ['failed', `${recordPath(this.address)} was damaged, so its schedules count from now`]);
    else this.record = stored;
    if (this.record.conditionTag !== null) await endTagged(this.record.conditionTag);
    this.save({ ...this.look(this.record), conditionTag: null });
    for (const [index, schedule] of this.schedules.entries()) {
      const { owed, last } = this.entry(index);
      if (!owed) continue;
      const result = await this.handOver(index, schedule, owed.promptId).catch((error): Result => {
        throwIfAborted(this.options.signal);
        const isRefused = error instanceof TenureError && ['usage', 'retired'].includes(error.code);
        return [isRefused ? 'failed' : 'delayed', messageOf(error)];
      });
      if (!result) return;
      const [outcome, message] = result;
      const isRepeat = last?.outcome === outcome && last.message === message;
      if (isRepeat && outcome === 'delayed') continue;
      const promptId = outcome === 'queued' ? owed.promptId : null;
      // Told first, since a kill between the two should repeat the news rather than lose it.
      if (!isRepeat) this.tell(schedule, result, promptId);
      const at = new Date(owed.atMs).toISOString();
      this.change(index, {
        owed: outcome === 'delayed' ? owed : null,
        last: { at, outcome, message, promptId },
      });
    }
  }

  /** Undefined if the spec has changed meanwhile, which calls for a new round. */
  private async handOver(index: number, schedule: Schedule, promptId: string): Promise<Result | undefined> {
    const { site, address, store } = this;
    const { signal } = this.options;
    const queued: Result = ['queued', `queued as ${promptId}`];
    const { handed } = this.entry(index);
    const prompts = store.list();
    if (handed?.promptId === promptId) {
      const mayBeForgotten = (prompts.at(-1)?.number ?? 0) - handed.number >= MOST_KEPT;
      if (mayBeForgotten || prompts.some(({ id }) => id === promptId)) {
        await tellKeeper(address, signal);
        return queued;
      }
    }
    if (waitingIn(prompts).some(({ id }) => id === handed?.promptId))
      return ['skipped', `skipped, since its last prompt, ${handed?.promptId}, still waits`];
    refuseCommands(this.terminal, schedule.prompt);
    requireRoom(address, store);
    // An earlier release's keeper would leave it waiting in silence.
    await tellKeeper(address, signal);

    const answer = schedule.condition === null || (await this.ask(schedule.condition));
    const current = (await discover(site)).specStatusOf(address.busId, site.host);
    if (summariseSchedules(current) !== summariseSchedules(this.spec)) return undefined;
    if (answer === false) return ['declined', 'not queued, since its if exited with 1'];
    if (answer !== true) return ['failed', `its if ${answer.problem}`];
    throwIfAborted(signal);
    this.change(index, { handed: { promptId, number: store.nextKey(promptId).number } });
    await queuePrompt(address, { text: schedule.prompt, promptId }, signal);
    return queued;
  }

  private async ask(command: string): ReturnType<typeof askCondition> {
    const tag = newIndependentTag();
    this.save({ ...this.record, conditionTag: tag });
    const answer = await askCondition(this.site, this.spec, { command, tag, signal: this.options.signal });
    this.save({ ...this.record, conditionTag: null });
    return answer;
  }

  private tell(schedule: Schedule | null, [outcome, said]: Result, promptId: string | null = null): void {
    const { busId: agent, runtimeId } = this.address;
    const message = schedule ? `schedule "${schedule.cron}": ${said}` : said;
    const details = {
      cron: schedule?.cron ?? null,
      outcome,
      promptId,
    };
    recordEvent(this.site, { type: 'schedule', agent, runtimeId, message, details });
    const isFailure = outcome === 'failed' || outcome === 'delayed';
    this.options.onChange({ type: isFailure ? 'failed' : 'note', agent, runtimeId, message, isFailure });
  }

  private entry(index: number): Entry {
    return this.record.entries[index] as Entry;
  }

  private change(index: number, change: Partial<Entry>): void {
    const entries = this.record.entries.map((entry, at) => (at === index ? { ...entry, ...change } : entry));
    this.save({ ...this.record, entries });
  }

  private save(record: ScheduleRecord): void {
    if (!isDeepStrictEqual(record, this.record)) writeRecord(this.address, record);
    this.record = record;
  }
}

function isSettled({ conditionTag, entries }: ScheduleRecord): boolean {
  return conditionTag === null && entries.every(({ owed }) => owed === null);
}
