import type { ScreenView } from '../../adapters/screen.js';
import { WatchedProgram } from '../activity/program.js';
import { logCrash } from '../keeper/crash-log.js';
import type { OnExit, SpawnPlan } from '../keeper/launch.js';
import { Refused, type Reply, type RequestBody } from '../keeper/protocol.js';
import type { Client } from '../keeper/serve.js';
import type { ColourPairs } from '../screen/colours.js';
import type { Size } from '../screen/grid.js';
import { BRACKETED_PASTE, CURSOR_VISIBLE, FOCUS_REPORTS, THEME_REPORTS } from '../screen/modes.js';
import { Screen } from '../screen/screen.js';
import { InputQueue, type Keys } from './input-queue.js';
import { LastViewer } from './last-viewer.js';
import { LineDiscipline } from './line-discipline.js';
import { Terminal } from './terminal.js';
import { encodeInput, endedEarly, isDelivered } from './typing.js';
import { Viewers } from './viewers.js';

const CONTINUE_OUTPUT = '\x11';

/** One PTY task: its terminal, screen, input and viewers. */
export class Session {
  readonly program: WatchedProgram;
  private readonly terminal: Terminal;
  private readonly input = new InputQueue((data) => this.terminal.write(data));
  private readonly discipline: LineDiscipline;
  private readonly lastViewer: LastViewer;
  private shown: { screen: Screen; viewers: Viewers } | undefined;
  private hasLoggedFault = false;
  private viewerLeftAtMs = -Infinity;

  constructor(plan: SpawnPlan, onExit: OnExit) {
    this.lastViewer = new LastViewer(plan.site, plan.runtimeId);
    this.program = new WatchedProgram(plan, {
      view: () => this.view(),
      pid: () => this.pid,
      lastViewedAtMs: () => (this.shown?.viewers.isEmpty === false ? null : this.viewerLeftAtMs),
      catchUp: () => this.catchUp(),
      hasKeysWaiting: () => !this.input.isEmpty,
      takesPastes: () => this.screen.state.modes.isOn(BRACKETED_PASTE),
      readsLines: () => this.discipline.readsLines(),
      type: (text, isStillWanted) => this.enqueue(this.program, [{ data: Buffer.from(text), isStillWanted }]),
      send: (input) => this.enqueue(this.program, encodeInput(input, this.screen.state.modes)),
      holdKeys: () => this.input.holdFor(this.program),
    });
    this.terminal = new Terminal(plan, this.lastViewer.size, {
      output: (data) => {
        this.screen.write(data);
        plan.log.write(data);
      },
      exit: (exit) => {
        this.input.close();
        this.discipline.close();
        const end = (): void => {
          onExit(exit, this.program.end(exit));
          this.shown?.viewers.end(exit);
          setImmediate(() => this.shown?.screen.dispose());
        };
        if (this.shown?.screen.isCurrent === false) void this.screen.whenCurrent(end);
        else end();
      },
    });
    this.discipline = new LineDiscipline(this.terminal, plan.environment.PATH);
  }

  get pid(): number {
    return this.terminal.pid;
  }

  get viewers(): Viewers {
    return (this.shown ??= this.makeScreen()).viewers;
  }

  /** `scrollback` is how many lines from above the screen to add. */
  peek(scrollback = 0): Promise<Reply<'peek'>> {
    return this.screen.whenCurrent(() => {
      const { grid } = this.screen.state;
      return { ...grid.size, lines: this.screen.lines(), scrollback: grid.scrollback.plainLines(scrollback) };
    });
  }

  describe(): Promise<Reply<'view'>> {
    return this.screen.whenCurrent(() => {
      const view = this.view();
      const columns = [...Array(this.screen.state.grid.size.columns).keys()];
      const dim = view.lines.map((_, row) => columns.filter((column) => view.isDim(row, column)));
      const wrapped = view.lines.map((_, row) => view.isWrapped(row));
      return { ...view, dim, wrapped, ...this.program.describe() };
    });
  }

  async send(client: Client, { input }: RequestBody<'send'>): Promise<Reply<'send'>> {
    const keys = await this.screen.whenCurrent(() => encodeInput(input, this.screen.state.modes));
    const activity = this.program.currentActivity();
    const isWaiting = !(await isDelivered(this.type(client, keys), keys));
    return { bytes: keys.reduce((sum, { data }) => sum + data.length, 0), activity, isWaiting };
  }

  /** Resolves once the terminal has taken them. */
  async typeFrom(client: Client, data: Buffer): Promise<Reply<'type'>> {
    if (!this.viewers.mayType(client))
      throw new Refused({ code: 'failed', message: 'this viewer cannot type' });
    if (await this.type(client, [{ data, isFromViewer: true }])) return {};
    throw endedEarly();
  }

  attach(
    client: Client,
    { size, readOnly, lendsSize = false, colours = [] }: RequestBody<'attach'>,
  ): Reply<'attach'> {
    this.program.dozing.admit();
    if (!readOnly) this.noteColours(colours);
    this.viewers.add(client, size, { readOnly, lendsSize });
    return {};
  }

  noteColours(colours: ColourPairs): void {
    const { state } = this.screen;
    if (this.lastViewer.noteColours(colours) && state.modes.isOn(THEME_REPORTS))
      this.input.answer(state.colours.themeReport);
  }

  private get screen(): Screen {
    return (this.shown ??= this.makeScreen()).screen;
  }

  /** Made on first use, since a blank screen takes as much memory as a full one. */
  private makeScreen(): { screen: Screen; viewers: Viewers } {
    const { input, program, lastViewer } = this;
    const screen: Screen = new Screen(lastViewer.size, {
      answer: (reply) => input.answer(reply),
      status: (report) => program.tracker.report(report),
      signal: (region, text) => program.tracker.noteSignal(region, text),
      reset: () => program.tracker.reset(),
      viewerColours: () => lastViewer.colours,
      changed: (output, notices) => {
        viewers.show(output, notices);
        program.tracker.noteOutput();
      },
      isWatched: () => !viewers.isEmpty,
      busy: (isBusy) => this.terminal.setPaused(isBusy),
      fault: (error) => {
        // Output that does it once can do it for ever, and would fill the disk.
        if (!this.hasLoggedFault) logCrash('pty', error);
        this.hasLoggedFault = true;
      },
    });
    const viewers = new Viewers(screen, {
      sizeWanted: (size, isLent) => this.resize(size ?? lastViewer.size, isLent),
      focusChanged: (isFocused) => {
        if (screen.state.modes.isOn(FOCUS_REPORTS)) input.answer(isFocused ? '\x1b[I' : '\x1b[O');
      },
      left: (client) => {
        this.viewerLeftAtMs = performance.now();
        input.endPasteOf(client);
        if (!viewers.hasTypist && this.discipline.takeFreeze()) input.answer(CONTINUE_OUTPUT);
      },
    });
    return { screen, viewers };
  }

  private view(): Required<ScreenView> {
    const { screen } = this;
    const { grid, modes, titles, progress } = screen.state;
    return {
      lines: screen.lines(),
      cursor: { row: grid.buffer.y, column: grid.buffer.x, isVisible: modes.isOn(CURSOR_VISIBLE) },
      linesWithout: (columns) => screen.lines(columns),
      isDim: (row, column) => screen.isDim(row, column),
      isWrapped: (row) => screen.isWrapped(row),
      title: titles.window,
      progress,
      takesPastes: modes.isOn(BRACKETED_PASTE),
    };
  }

  private async catchUp(): Promise<void> {
    await this.shown?.screen.whenCurrent(() => undefined);
  }

  /** For people and `send`, whose keys the prompter must know of. */
  private type(client: Client, keys: Keys[]): Promise<boolean> {
    this.program.admitKeys();
    const typed = this.enqueue(client, keys);
    const { keyboard } = this.program.tracker;
    const before = keyboard.lastKeyAtMs;
    for (const { data } of keys) this.program.noteKeys(data);
    // A key counts as recent from when it was typed, not from when it was queued.
    if (keyboard.lastKeyAtMs !== before) void typed.then(() => (keyboard.lastKeyAtMs = performance.now()));
    return typed;
  }

  private enqueue(sender: object, keys: Keys[]): Promise<boolean> {
    this.discipline.check(Buffer.concat(keys.map(({ data }) => data)));
    return this.input.add(sender, keys);
  }

  private resize(size: Size, isLent: boolean): void {
    const { grid } = this.screen.state;
    if (size.columns === grid.size.columns && size.rows === grid.size.rows) return;
    this.screen.resize(size);
    this.terminal.resize(size);
    if (!isLent) this.lastViewer.noteSize(size);
  }
}
