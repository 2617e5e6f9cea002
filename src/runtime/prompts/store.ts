import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import type { TaskName } from '../../adapters/conversations.js';
import { ifPresent, TenureError } from '../../base/errors.js';
import {
  listFolder,
  makeFolderDurably,
  replaceFile,
  syncFolder,
  temporaryName,
  writeFile,
} from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { type Shape, StoredFormat } from '../../base/json.js';
import { hostPath, identityOf, type Site } from '../../catalog/paths.js';
import { type Ending, OUTCOMES } from './verdict.js';

/*
 * One task's prompts. Each has a few files, `<number>-<id>.<step>`, and none of them is ever edited:
 *
 *   queued   It waits. Whoever takes this file away has the prompt: a keeper, or `queue rm`, which renames it
 *   removed  That renamed file
 *   typed    It may have been typed. This counts only once `queued` has gone
 *   begun    Its program has reported a turn. Only where no transcript can tell that
 *   ended    Its outcome
 *   pause    The queue stops after it
 *   seen     A person has resumed the queue since
 *   continues  It tells the agent to go on with another's turn, whose pause it lifts unless it is removed
 *   off      Someone has ended its turn on purpose, so that is not to be continued
 */

export const MOST_QUEUED = 100;
export const MOST_KEPT = 200;

const FILE_NAME = /^(\d+)-([0-9a-f]+)\.(queued|removed|typed|begun|ended|pause|seen|continues|off)$/;
const LAST = 'last';

type Step = 'queued' | 'removed' | 'typed' | 'begun' | 'ended' | 'pause' | 'seen' | 'continues' | 'off';

const QUEUED = v.object({ text: v.string(), at: v.string() });
const TYPED = v.object({
  /** `notice`: of mail. `terminal`: tenure did not prompt this turn, and only saw it begin. */
  source: v.picklist(['prompt', 'queue', 'notice', 'terminal']),
  text: v.nullable(v.string()),
  at: v.string(),
  /** Of the launch. */
  tag: v.string(),
  adapter: v.nullable(v.string()),
  /** The program has gone on by itself, and so has taken the place of the continuation that waited. */
  isAfterLimit: v.optional(v.boolean()),
  /** Where each transcript ended before it. */
  places: v.array(v.object({ path: v.string(), offset: v.number() })),
});
const REASON = v.picklist(['interrupted', 'error', 'limit']);
const CONTINUATION = v.object({
  /** The id of the prompt whose turn it continues. */
  of: v.string(),
  reason: REASON,
  /** Counts from 1. */
  attempt: v.number(),
  at: v.string(),
  notBefore: v.string(),
  /** The id of the only one that it may be typed into. */
  conversation: v.string(),
});
export const ENDING: Shape<Ending> = v.object({
  outcome: v.fallback(v.picklist(OUTCOMES), 'unknown'),
  answer: v.nullable(v.string()),
  cause: v.nullable(v.string()),
  isCutShort: v.boolean(),
  isUnrecorded: v.boolean(),
  limit: v.optional(v.object({ resetsAt: v.nullable(v.string()) })),
  mayGoOn: v.fallback(v.optional(REASON), undefined),
  isPromptLost: v.optional(v.boolean()),
  isOverBudget: v.optional(v.boolean()),
});
const ENDED = v.object({ at: v.string(), ending: ENDING });

export type Queued = v.InferOutput<typeof QUEUED>;
export type Typed = v.InferOutput<typeof TYPED>;
export type Ended = v.InferOutput<typeof ENDED>;
export type Continuation = v.InferOutput<typeof CONTINUATION>;

const FORMATS = {
  continues: new StoredFormat(1, CONTINUATION),
  queued: new StoredFormat(1, QUEUED),
  typed: new StoredFormat(1, TYPED),
  ended: new StoredFormat(1, ENDED),
};

export interface PromptKey {
  number: number;
  id: string;
}

export interface PromptEntry extends PromptKey {
  state: 'queued' | 'removed' | 'typed' | 'ended';
  hasBegun: boolean;
  /** Not while a continuation stands in for it. */
  pauses: boolean;
  isSeen: boolean;
  isContinuation: boolean;
  isCalledOff: boolean;
}

export function newPromptId(): string {
  return randomBytes(6).toString('hex');
}

/** Whoever settles a turn comes to the same id, so no turn is continued twice. */
export function continuationId(promptId: string): string {
  return sha256(`continue ${promptId}`).slice(0, 12);
}

export function promptsFolder(site: Site, busId: string): string {
  return hostPath(site, 'prompts', identityOf(site, busId));
}

/** Of all the agent's tasks. */
export function promptFiles(site: Site, busId: string): string[] {
  const below = (folder: string): string[] => listFolder(folder).map((name) => join(folder, name));
  return below(promptsFolder(site, busId)).flatMap(below);
}

export class PromptStore {
  private readonly folder: string;

  constructor(
    readonly site: Site,
    readonly name: TaskName,
  ) {
    this.folder = join(promptsFolder(site, name.busId), name.task);
  }

  /** In the order in which they came. */
  list(): PromptEntry[] {
    const found = new Map<string, PromptKey & { steps: string[] }>();
    for (const file of listFolder(this.folder)) {
      const [, number, id, step] = FILE_NAME.exec(file) ?? [];
      if (id === undefined || step === undefined) continue;
      found.set(id, { number: Number(number), id, steps: [...(found.get(id)?.steps ?? []), step] });
    }
    const isContinued = (id: string): boolean => {
      const { steps = [] } = found.get(continuationId(id)) ?? {};
      return steps.includes('queued') || (steps.includes('typed') && !steps.includes('removed'));
    };
    return [...found.values()]
      .flatMap(({ number, id, steps }) => {
        const state = (['removed', 'queued', 'ended', 'typed'] as const).find((step) => steps.includes(step));
        return state
          ? {
              number,
              id,
              state,
              hasBegun: steps.includes('begun'),
              pauses: steps.includes('pause') && !isContinued(id),
              isSeen: steps.includes('seen'),
              isContinuation: steps.includes('continues'),
              isCalledOff: steps.includes('off'),
            }
          : [];
      })
      .sort((a, b) => a.number - b.number || (a.id < b.id ? -1 : 1));
  }

  /** Two that are added at once may get one number, and either order is right for them. */
  nextKey(id: string): PromptKey {
    return { number: (this.list().at(-1)?.number ?? 0) + 1, id };
  }

  enqueue(key: PromptKey, queued: Queued): void {
    this.write(key, 'queued', FORMATS.queued.encode(queued));
  }

  /** Comes before `enqueue`, and means nothing without it. */
  noteContinues(key: PromptKey, continuation: Continuation): void {
    this.write(key, 'continues', FORMATS.continues.encode(continuation));
  }

  noteCalledOff(key: PromptKey): void {
    writeFile(this.path(key, 'off'), '');
    syncFolder(this.folder);
  }

  /** False if it is no longer queued. */
  remove(key: PromptKey): boolean {
    const isMoved = ifPresent(
      () => (fs.renameSync(this.path(key, 'queued'), this.path(key, 'removed')), true),
    );
    if (isMoved) syncFolder(this.folder);
    return isMoved ?? false;
  }

  /** Once this is true, no power cut can put the prompt back in the queue. False if it has been removed. */
  noteTyped(key: PromptKey, typed: Typed): boolean {
    // A notice of mail must not hide that a turn was cut short.
    const isAside = typed.source === 'notice' && this.awaitsPerson();
    this.write(key, 'typed', FORMATS.typed.encode(typed), () => isAside || this.pointAt(key));
    if (typed.source !== 'queue' && !typed.isAfterLimit) return true;
    if (!ifPresent(() => (fs.unlinkSync(this.path(key, 'queued')), true))) return false;
    syncFolder(this.folder);
    return true;
  }

  /** For a prompt that is sure not to have been submitted. One from the queue gets its place back. */
  takeBack(key: PromptKey, { source, text, at }: Typed): void {
    if (source === 'queue' && text !== null) this.enqueue(key, { text, at });
    else fs.rmSync(this.path(key, 'typed'), { force: true });
  }

  noteBegun(key: PromptKey): void {
    writeFile(this.path(key, 'begun'), '');
  }

  noteEnded(key: PromptKey, ended: Ended, pauses: boolean): void {
    this.write(key, 'ended', FORMATS.ended.encode(ended), () => {
      if (pauses) writeFile(this.path(key, 'pause'), '');
      if (ended.ending.isCutShort) this.pointAt(key);
    });
  }

  noteSeen(keys: PromptKey[]): void {
    for (const key of keys) writeFile(this.path(key, 'seen'), '');
    if (keys.length > 0) syncFolder(this.folder);
  }

  /** The prompt whose turn began last. */
  last(entries: PromptEntry[]): PromptEntry | undefined {
    const id = ifPresent(() => fs.readlinkSync(join(this.folder, LAST)));
    const begun = entries.filter(({ state }) => state === 'typed' || state === 'ended');
    return begun.find((entry) => entry.id === id) ?? begun.at(-1);
  }

  /** Each of these is undefined if the prompt has moved on, or been forgotten. */
  readQueued(key: PromptKey, step: 'queued' | 'removed' = 'queued'): Queued | undefined {
    return this.read(FORMATS.queued, key, step);
  }

  readTyped(key: PromptKey): Typed | undefined {
    return this.read(FORMATS.typed, key, 'typed');
  }

  readEnded(key: PromptKey): Ended | undefined {
    return this.read(FORMATS.ended, key, 'ended');
  }

  readContinuation(key: PromptKey): Continuation | undefined {
    return this.read(FORMATS.continues, key, 'continues');
  }

  /** Forgets the oldest of those that are over. */
  prune(entries = this.list()): void {
    const over = entries.filter(
      ({ state, pauses, isSeen }) => state === 'removed' || (state === 'ended' && (!pauses || isSeen)),
    );
    const last = over.length > MOST_KEPT ? this.last(entries) : undefined;
    for (const entry of over.slice(0, -MOST_KEPT))
      // In this order, what a crash leaves is still over.
      for (const step of entry === last
        ? []
        : (['pause', 'seen', 'off', 'continues', 'begun', 'typed', 'ended', 'removed'] as const))
        fs.rmSync(this.path(entry, step), { force: true });
  }

  private awaitsPerson(): boolean {
    const last = this.last(this.list());
    return !!last && !last.isSeen && !!this.readEnded(last)?.ending.isCutShort;
  }

  private path({ number, id }: PromptKey, step: Step): string {
    return join(this.folder, `${number}-${id}.${step}`);
  }

  /** What `first` does is on the disk by the time that the file is. */
  private write(key: PromptKey, step: Step, text: string, first?: () => unknown): void {
    makeFolderDurably(this.folder);
    first?.();
    replaceFile(this.path(key, step), text, { durable: true });
  }

  private pointAt({ id }: PromptKey): void {
    const staged = join(this.folder, temporaryName());
    fs.symlinkSync(id, staged);
    fs.renameSync(staged, join(this.folder, LAST));
  }

  private read<T extends object>(format: StoredFormat<T>, key: PromptKey, step: Step): T | undefined {
    const stored = format.read(this.path(key, step));
    if (stored === 'damaged') throw new TenureError('io', `${this.path(key, step)} is damaged`);
    return stored === 'missing' ? undefined : stored;
  }
}
