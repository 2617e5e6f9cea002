import { once } from 'node:events';
import type { Variables } from '../../catalog/site.js';
import type { TerminalPlace } from '../../operations/watch/row.js';
import { type FleetSource, type OpenSource, readFirst } from '../../operations/watch/source.js';
import type { Actions } from './actions.js';
import { AgentList } from './agent-list.js';
import type { UserStreams } from './commands.js';
import { Controls } from './controls.js';
import { readKeys } from './keys.js';
import { Painter } from './painter.js';
import { Display } from './view/display.js';

const FRAME_MS = 33;
const AGES_EVERY_MS = 15_000;

/** Holds the user's terminal: it draws when something has changed, and lends the terminal to `attach`. */
export class Dashboard {
  private readonly over = new AbortController();
  private readonly display: Display;
  private readonly fleet: FleetSource;
  private readonly controls: Controls;
  private readonly painter: Painter;
  private frameTimer: NodeJS.Timeout | undefined;
  private ageTimer: NodeJS.Timeout | undefined;
  private drawnAtMs = -Infinity;
  private isShowing = false;
  private attachment: Promise<void> | undefined;

  constructor(
    openSource: OpenSource,
    private readonly actions: Actions,
    private readonly streams: UserStreams,
    environment: Variables,
  ) {
    const changed = (): void => this.drawSoon();
    this.display = new Display(streams.input, streams.output, !environment.NO_COLOR);
    this.fleet = openSource(changed);
    const list = new AgentList(this.fleet);
    this.controls = new Controls(list, actions, {
      changed,
      attach: (terminal) => void (this.attachment = this.attach(terminal)),
      newOnTerminal: (name, task) => void (this.attachment = this.newOnTerminal(name, task)),
      acted: () => this.painter.changes.doubtAll(),
      quit: () => this.quit(),
    });
    this.painter = new Painter(this.fleet, list, this.controls, environment, changed);
  }

  /** Returns when the user has quit, with the actions that are still under way. */
  async run(): Promise<string[]> {
    const { fleet, over } = this;
    const { input, output } = this.streams;
    const quit = (): void => this.quit();
    const redraw = (): void => (this.display.forget(), this.drawSoon());
    const restore = (): void => this.display.close();
    let stopReading = (): void => undefined;
    input.on('end', quit).on('error', quit);
    output.on('error', quit).on('resize', redraw);
    process.on('exit', restore);
    try {
      await readFirst(fleet, over.signal);
      stopReading = readKeys(input, (press) => this.isShowing && this.controls.press(press));
      this.show();
      if (!over.signal.aborted) await once(over.signal, 'abort');
      await this.attachment;
      return this.actions.unfinished;
    } finally {
      stopReading();
      this.hide();
      input.setRawMode(false);
      this.painter.close();
      await fleet.close();
      // A terminal that has gone reports the last write's error a moment later.
      await new Promise(setImmediate);
      input.off('end', quit).off('error', quit);
      output.off('error', quit).off('resize', redraw);
      process.off('exit', restore);
    }
  }

  quit(): void {
    this.isShowing = false;
    this.over.abort();
  }

  private show(): void {
    if (this.over.signal.aborted) return;
    this.display.open();
    this.isShowing = true;
    this.streams.input.resume();
    this.drawSoon();
  }

  private hide(): void {
    this.isShowing = false;
    clearTimeout(this.ageTimer);
    clearTimeout(this.frameTimer);
    this.frameTimer = undefined;
    this.streams.input.pause();
    this.painter.rest();
    this.display.close();
  }

  private async attach(terminal: TerminalPlace): Promise<void> {
    const { runtimeId } = terminal;
    this.hide();
    const outcome = await this.actions.attach(terminal, { ...this.streams, signal: this.over.signal });
    const problem = outcome.isOk ? outcome.warning : outcome.message;
    if (problem !== undefined) this.controls.tell({ text: problem, isFailure: true });
    else if (outcome.status === 'ended') this.controls.tell({ text: `${runtimeId} ended`, isFailure: false });
    this.show();
  }

  private async newOnTerminal(name: string, task: string): Promise<void> {
    this.hide();
    const notice = await this.actions.newOnTerminal(name, task, {
      ...this.streams,
      signal: this.over.signal,
    });
    this.controls.notices = [notice];
    this.show();
  }

  private drawSoon(): void {
    if (!this.isShowing) return;
    this.frameTimer ??= setTimeout(
      () => this.draw(),
      Math.max(0, this.drawnAtMs + FRAME_MS - performance.now()),
    );
  }

  private draw(): void {
    this.frameTimer = undefined;
    if (!this.isShowing) return;
    this.display.draw(this.painter.paint(this.display.size));
    this.drawnAtMs = performance.now();
    clearTimeout(this.ageTimer);
    this.ageTimer = setTimeout(() => this.drawSoon(), AGES_EVERY_MS);
  }
}
