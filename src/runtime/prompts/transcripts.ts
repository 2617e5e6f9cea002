import fs from 'node:fs';
import { basename } from 'node:path';
import type { Adapter } from '../../adapters/adapter.js';
import { partIdOf } from '../../adapters/transcript-file.js';
import { TranscriptReader } from '../../adapters/transcript-reader.js';
import { type RecordedTurn, TurnLog } from '../../adapters/turn-log.js';
import { errnoOf, messageOf, readOr, TenureError } from '../../base/errors.js';
import { lstatIfPresent } from '../../base/files.js';
import type { Typed } from './store.js';

// Of a transcript from before the launch, only the end can hold a turn of this launch.
const TAIL_BYTES = 2 * 1024 * 1024;
const MOST_FILES = 8;
// Claude Code writes its lines late, so a whole quick turn may follow its change to another transcript.
const LAST_LINES_COME_MS = 3000;

/** Anything else is a bug. */
export function isFailureOfIo(error: unknown): boolean {
  return error instanceof TenureError || errnoOf(error) !== undefined;
}

/** Runs a read of transcripts or records, and gives why it failed. */
export function problemOf(read: () => void): string | null {
  try {
    read();
    return null;
  } catch (error) {
    if (!isFailureOfIo(error)) throw error;
    return messageOf(error);
  }
}

function nameOf(transcript: string): string {
  return partIdOf(transcript) ?? basename(transcript);
}

/** Follows the transcripts in which a launch's turns are recorded. */
export class Transcripts {
  /** Why the last read may have missed something. */
  problem: string | null = null;
  /** The last read stopped at its limit, so the turns are not whole. */
  isBehind = false;
  private readonly files = new Map<string, { reader: TranscriptReader; log: TurnLog; isUnknown: boolean }>();
  /** When each was first found to be no longer open. */
  private readonly leftAtMs = new Map<string, number>();

  /** What is dated before `sinceMs` is passed over. */
  constructor(
    protected readonly adapter: Adapter,
    protected readonly sinceMs: number,
  ) {}

  get logs(): TurnLog[] {
    return [...this.files.values()].map(({ log }) => log);
  }

  get turns(): RecordedTurn[] {
    return this.logs.flatMap(({ turns }) => turns).sort((a, b) => a.atMs - b.atMs);
  }

  get paths(): string[] {
    return [...this.files.keys()];
  }

  /** Where to look for a turn: after all that has been read, or a little before if it `hasBegun`. */
  places(paths: string[], hasBegun: boolean): Typed['places'] {
    return paths.flatMap((path) => {
      const offset = this.files.get(path)?.reader.offset;
      return offset === undefined ? [] : { path, offset: Math.max(0, offset - (hasBegun ? TAIL_BYTES : 0)) };
    });
  }

  /** Reads what is new in these. `offsets` say where to start in some of them. */
  read(paths: string[], offsets = new Map<string, number>(), mostBytes = Infinity): void {
    this.isBehind = false;
    for (const path of paths) this.followMove(path);
    for (const path of paths) this.leftAtMs.delete(path);
    for (const path of this.paths) if (!paths.includes(path)) this.readLeft(path);
    const problems = paths.map((path) => problemOf(() => this.readOne(path, offsets.get(path), mostBytes)));
    this.problem = problems.find(Boolean) ?? null;
    for (const path of this.paths.slice(0, -MOST_FILES))
      if (!paths.includes(path)) for (const known of [this.files, this.leftAtMs]) known.delete(path);
  }

  forgetBefore(atMs: number): void {
    for (const log of this.logs)
      log.turns = log.turns.filter((turn) => turn.atMs >= atMs || turn === log.open);
  }

  /** Not for ever, since another process may resume it. */
  private readLeft(path: string): void {
    const leftAtMs = this.leftAtMs.get(path) ?? performance.now();
    this.leftAtMs.set(path, leftAtMs);
    if (this.files.get(path)?.log.open || performance.now() - leftAtMs < LAST_LINES_COME_MS)
      problemOf(() => this.readOne(path));
  }

  /** A file that has been moved goes on where it was, since its open turn does. */
  private followMove(path: string): void {
    if (this.files.has(path)) return;
    for (const [old, file] of this.files)
      if (nameOf(old) === nameOf(path) && readOr(() => !lstatIfPresent(old), false)) {
        this.files.delete(old);
        return void this.files.set(path, {
          ...file,
          reader: new TranscriptReader(this.adapter, path, file.reader.offset),
        });
      }
  }

  private readOne(path: string, offset?: number, mostBytes?: number): void {
    const { size, birthtimeMs } = fs.statSync(path);
    let file = this.files.get(path);
    // A program starts a transcript again if it was deleted.
    if (!file || size < file.reader.offset) {
      const start = offset ?? (birthtimeMs >= this.sinceMs ? 0 : Math.max(0, size - TAIL_BYTES));
      file = {
        reader: new TranscriptReader(this.adapter, path, start),
        log: new TurnLog(),
        isUnknown: false,
      };
      this.files.set(path, file);
    }
    try {
      for (const item of size > file.reader.offset ? file.reader.newItems(mostBytes) : []) {
        file.isUnknown = false;
        if (Date.parse(item.at ?? '') >= this.sinceMs) file.log.add(item);
      }
      this.isBehind ||= size > file.reader.offset && file.reader.isBehind;
    } catch (error) {
      if (!(error instanceof TenureError)) throw error;
      file.isUnknown = true;
      // The turn has a hole, so what is left of it must not pass for all of it.
      file.log = new TurnLog();
    }
    if (file.isUnknown) throw file.reader.unknownFormat();
  }
}
