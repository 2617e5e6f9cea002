import { WatchedProgram } from '../activity/program.js';
import type { OnExit, SpawnPlan } from '../keeper/launch.js';
import { Refused, type Reply, type TerminalInput, type TerminalSize } from '../keeper/protocol.js';
import type { Client } from '../keeper/serve.js';
import { encodeKey, encodePaste } from './keys.js';
import { TerminalLog } from './log.js';
import { Screen } from './screen.js';
import { Terminal } from './terminal.js';
import { Viewers } from './viewers.js';

const INITIAL_SIZE: TerminalSize = { columns: 80, rows: 24 };

// Small, so that one noisy task never holds the keeper's thread for long.
const MAX_UNPARSED_BYTES = 8 * 1024;

// A task that asks without reading the answers must not fill the queue that `send` needs.
const MAX_UNREAD_BEFORE_REPLY_BYTES = 4096;

/** One PTY task: its terminal, log, screen and viewers. */
export class Session {
  private readonly terminal: Terminal;
  private readonly log: TerminalLog;
  private readonly viewers = new Viewers(
    () => this.screen.repaint(),
    (size) => this.resize(size),
  );
  readonly program: WatchedProgram;
  /** Other people's keys, while a prompt waits for its Enter. */
  private heldKeys: Buffer[] | undefined;
  private createdScreen: Screen | undefined;
  private size = INITIAL_SIZE;
  private unparsedBytes = 0;

  constructor(plan: SpawnPlan, onExit: OnExit) {
    this.program = new WatchedProgram(plan, {
      view: () => this.screen.view(),
      pid: () => this.pid,
      catchUp: async () => {
        if (this.unparsedBytes > 0) await this.screen.whenCurrent(() => undefined);
      },
      takesPastes: () => this.screen.modes.bracketedPasteMode,
      type: (text) => this.terminal.write(Buffer.from(text)),
      holdKeys: () => this.holdKeys(),
    });
    this.log = new TerminalLog(plan.logPath, plan.logLimitBytes);
    try {
      this.terminal = new Terminal(plan, this.size, {
        output: (data) => this.show(data),
        exit: (exit) => {
          this.log.close();
          const end = (): void => {
            onExit(exit, this.program.end(exit));
            this.viewers.end(exit);
            setImmediate(() => this.createdScreen?.dispose());
          };
          if (this.unparsedBytes === 0) end();
          else void this.screen.whenCurrent(end);
        },
      });
    } catch (error) {
      this.log.close();
      throw error;
    }
  }

  get pid(): number {
    return this.terminal.pid;
  }

  /** Made on first use, since a blank screen takes as much memory as a full one. */
  private get screen(): Screen {
    return (this.createdScreen ??= new Screen(this.size, {
      answer: (reply) => this.terminal.write(Buffer.from(reply), MAX_UNREAD_BEFORE_REPLY_BYTES),
      status: (report) => this.program.tracker.report(report),
      reset: () => this.program.tracker.reset(),
    }));
  }

  peek(): Promise<Reply<'peek'>> {
    return this.screen.whenCurrent(() => ({ ...this.size, lines: this.screen.lines() }));
  }

  async send(input: TerminalInput[]): Promise<Reply<'send'>> {
    const modes = await this.screen.whenCurrent(() => this.screen.modes);
    const parts = input.map((part) => {
      if ('text' in part) return part.text;
      if ('paste' in part) return encodePaste(part.paste, modes.bracketedPasteMode);
      const sequence = encodeKey(part.key, modes.applicationCursorKeysMode);
      if (sequence !== undefined) return sequence;
      throw new Refused({ code: 'unsupported', message: `its keeper does not know the key ${part.key}` });
    });
    const data = Buffer.from(parts.join(''));
    const { activity } = this.program.tracker;
    if (this.type(data)) return { bytes: data.length, activity };
    throw new Refused({ code: 'not-reading', message: 'more than 1 MiB would be waiting for it to read' });
  }

  attach(client: Client, size: TerminalSize | null, readOnly: boolean): Promise<object> {
    return this.screen.whenCurrent(() => (this.viewers.add(client, size, readOnly), {}));
  }

  typeFrom(client: Client, data: Buffer): void {
    if (this.viewers.mayType(client)) this.type(data);
  }

  resizeFrom(client: Client, size: TerminalSize): void {
    this.viewers.resize(client, size);
  }

  private type(data: Buffer): boolean {
    this.program.noteKeys(data);
    return this.heldKeys ? this.heldKeys.push(data) > 0 : this.terminal.write(data);
  }

  private holdKeys(): () => void {
    const held: Buffer[] = (this.heldKeys = []);
    return () => {
      this.heldKeys = undefined;
      for (const data of held) this.terminal.write(data);
    };
  }

  private resize(size: TerminalSize): void {
    this.size = size;
    this.screen.resize(size);
    this.terminal.resize(size);
  }

  private show(data: Buffer): void {
    this.log.write(data);
    this.unparsedBytes += data.length;
    if (this.unparsedBytes > MAX_UNPARSED_BYTES) this.terminal.pause();
    // Viewers get each piece as the screen does, so a repaint and the stream after it always fit.
    this.screen.write(data, () => {
      this.viewers.show(data);
      this.program.tracker.noteOutput();
      this.unparsedBytes -= data.length;
      if (this.unparsedBytes === 0) this.terminal.resume();
    });
  }
}
