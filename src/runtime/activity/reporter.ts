import { readOr } from '../../base/errors.js';
import {
  bytesMoved,
  foregroundPrograms,
  isInForeground,
  readProgram,
  readsFromTerminal,
  type RunningProgram,
} from '../../platform/foreground.js';
import { readStat } from '../../platform/proc.js';
import { isInteractiveShell, isShell } from '../../platform/reactions.js';

// A script's helper prints a report and ends. A program has more to do, and then waits for input.
export const HELPER_ENDS_MS = 50;
const MOST_HELPER_CPU_TICKS = 25;
// A process that ends or is stopped need print nothing, so whoever waits for a state looks this often.
export const CHECK_REPORTER_EVERY_MS = 1000;

/** `away`: it is stopped or in the background, and may come back. */
export type Presence = 'here' | 'away' | 'gone';

interface Suspect {
  program: RunningProgram;
  /** Null once it is known to be no helper. */
  doubtedSinceMs: number | null;
}

/**
 * The process whose reports give a terminal its state. A terminal does not tell who wrote to it,
 * so all that can have done so stand for the reporter, and it has gone when one of them has.
 */
export class Reporter {
  presence: Presence = 'here';
  /** How many have gone or been replaced. */
  ended = 0;
  private suspects: Suspect[] = [];
  /** Who had the terminal beside the last reporter, by image, and how much each had written by then. */
  private bystanders = new Map<string, number | undefined>();
  private isSought = false;

  constructor(private readonly taskPid: () => number) {}

  get isInDoubt(): boolean {
    return this.suspects.some(({ doubtedSinceMs }) => doubtedSinceMs !== null);
  }

  /** Called before a report counts. True if it is not from the program that reported last. */
  makeWayForNext(): boolean {
    if (this.check() === 'here') return false;
    if (this.presence === 'away' && !readOr(() => this.isSupplanted(), false)) return false;
    if (this.presence === 'away') this.end();
    this.presence = 'here';
    return true;
  }

  /** Called after reports. What runs beside a script in a turn is its work, and may end while the turn goes on. */
  noteReport(isWorking: boolean): void {
    const mayBeOfChild = (): boolean => !isWorking && this.suspects.every(({ program }) => isShell(program));
    this.isSought ||= this.presence === 'here' && (this.suspects.length === 0 || mayBeOfChild());
  }

  /** A keeper may be out of descriptors for a moment. That ends no state, and lets nothing be typed. */
  check(): Presence {
    return (this.presence = readOr(() => this.look(), 'away'));
  }

  hasTaskEnded(): boolean {
    return readOr(() => readProgram(this.taskPid()) === undefined, false);
  }

  /** What the terminal's foreground has read so far; undefined if Linux does not show all of it. */
  bytesRead(): number | undefined {
    const counts = foregroundPrograms(this.taskPid(), false).map(({ pid }) =>
      bytesMoved(pid, 'rchar', 'all'),
    );
    return counts.includes(undefined) ? undefined : counts.reduce((sum = 0, count = 0) => sum + count, 0);
  }

  private look(): Presence {
    if (!this.isSought && this.suspects.length === 0) return this.presence;
    if (this.isSought) this.seek();
    const left: Suspect[] = [];
    for (const { program: before, doubtedSinceMs } of this.suspects) {
      const program = readProgram(before.pid);
      if (doubtedSinceMs === null) {
        if (program?.image !== before.image) return this.end();
        left.push({ program, doubtedSinceMs });
      } else if (program?.startTicks === before.startTicks) {
        // It made way for a shell before its report was read. Whatever is typed there is a command.
        if (program.session === this.taskPid() && isInteractiveShell(program)) return this.end();
        left.push({ program, doubtedSinceMs: isNoHelper(program, doubtedSinceMs) ? null : doubtedSinceMs });
      }
    }
    if (left.length === 0) return this.end();
    this.suspects = left;
    return left.every(({ program }) => isInForeground(program) && program.state !== 'T') ? 'here' : 'away';
  }

  private seek(): void {
    const isFirst = this.suspects.length === 0;
    // The program may be behind a relay such as `script`. Later on, another terminal is more likely a tool's.
    const programs = foregroundPrograms(this.taskPid(), isFirst);
    const written = new Map(programs.map(({ pid, image }) => [image, bytesMoved(pid, 'wchar', 'itself')]));
    const added = programs.filter(
      (program) =>
        !this.suspects.some((known) => known.program.pid === program.pid) && this.mayHaveReported(program),
    );
    // A program's last report can be read after its end, and is not that of the wrapper that outlives it.
    const isNews = ({ image }: RunningProgram): boolean =>
      !this.bystanders.has(image) || this.bystanders.get(image) !== written.get(image);
    this.isSought = false;
    if (isFirst && !added.some(isNews)) return;
    this.bystanders = written;
    this.suspects.push(...added.map((program) => ({ program, doubtedSinceMs: performance.now() })));
  }

  private mayHaveReported(program: RunningProgram): boolean {
    const { pid, group, session } = program;
    if (session === this.taskPid() && pid === group) return true;
    return (
      readsFromTerminal(pid) !== false &&
      bytesMoved(pid, 'wchar', 'all') !== 0 &&
      !isInteractiveShell(program)
    );
  }

  /** It is stopped, and the shell has given the terminal to another job. */
  private isSupplanted(): boolean {
    const leader = readStat(readStat(this.taskPid())?.foregroundGroup ?? 0);
    const isSetAside = ({ program }: Suspect): boolean => program.state === 'T' && !isInForeground(program);
    return this.suspects.some(isSetAside) && leader !== undefined && !isInteractiveShell(leader);
  }

  private end(): Presence {
    this.suspects = [];
    this.ended += 1;
    return 'gone';
  }
}

function isNoHelper({ state, cpuTicks }: RunningProgram, sinceMs: number): boolean {
  const isWaiting = state !== 'R' && state !== 'D' && performance.now() - sinceMs >= HELPER_ENDS_MS;
  return isWaiting || cpuTicks > MOST_HELPER_CPU_TICKS;
}
