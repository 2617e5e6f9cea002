import type { Exit } from '../exit.js';
import type { Client } from '../keeper/serve.js';
import type { Size } from '../screen/grid.js';
import type { Screen } from '../screen/screen.js';
import { LARGEST_SIDE } from './last-viewer.js';
import { type Manner, Viewer } from './viewer.js';

// Some programs crash on less.
const SMALLEST: Size = { columns: 20, rows: 5 };

export interface ViewersListener {
  /** Undefined once no viewer decides the size. One that `isLent` is not to outlast its viewer. */
  sizeWanted: (size: Size | undefined, isLent: boolean) => void;
  focusChanged: (isFocused: boolean) => void;
  left: (client: Client) => void;
}

/** The clients attached to one terminal. The program notices only those who can type. */
export class Viewers {
  private readonly viewers = new Map<Client, Viewer>();
  private isFocused = false;

  constructor(
    private readonly screen: Screen,
    private readonly listener: ViewersListener,
  ) {}

  get isEmpty(): boolean {
    return this.viewers.size === 0;
  }

  get hasTypist(): boolean {
    return this.typists.length > 0;
  }

  add(client: Client, size: Size | null, manner: Manner): void {
    if (client.socket.destroyed || this.viewers.has(client)) return;
    const viewer = new Viewer(client, this.screen, usable(size), manner);
    client.socket.on('close', () => {
      viewer.close();
      if (!this.viewers.delete(client)) return;
      this.fit();
      this.listener.left(client);
    });
    this.viewers.set(client, viewer);
    if (this.screen.isCurrent) return this.fit(viewer);
    // Until a flood is drawn, the screen holds the lines from before those that were skipped.
    viewer.awaitRepaint();
    void this.screen.whenCurrent(() => this.viewers.has(client) && this.fit(viewer));
  }

  mayType(client: Client): boolean {
    return this.viewers.get(client)?.manner.readOnly === false;
  }

  resize(client: Client, size: Size): void {
    const viewer = this.viewers.get(client);
    if (!viewer) return;
    viewer.size = usable(size);
    this.fit(viewer, true);
  }

  focus(client: Client, isFocused: boolean): void {
    const viewer = this.viewers.get(client);
    if (viewer) viewer.isFocused = isFocused;
    this.reportFocus();
  }

  show(output: string | null, notices: string): void {
    for (const viewer of this.viewers.values()) viewer.show(output, notices);
  }

  end({ exitCode, signal }: Exit): void {
    for (const [client, viewer] of this.viewers) {
      viewer.finish();
      client.send({ type: 'ended', exitCode, signal });
      client.socket.end();
    }
    this.viewers.clear();
  }

  private get typists(): Viewer[] {
    return [...this.viewers.values()].filter(({ manner }) => !manner.readOnly);
  }

  /** The terminal takes the largest size that fits every viewer who can type. */
  private fit(changed?: Viewer, hasReflowed = false): void {
    const { grid } = this.screen.state;
    const [sizeBefore, linesBefore] = [grid.size, grid.scrollback.total];
    const sizes = this.typists.flatMap(({ size }) => size ?? []);
    const least = (side: keyof Size): number =>
      Math.max(SMALLEST[side], Math.min(LARGEST_SIDE, ...sizes.map((size) => size[side])));
    this.listener.sizeWanted(
      sizes.length > 0 ? { columns: least('columns'), rows: least('rows') } : undefined,
      this.typists.some(({ manner }) => manner.lendsSize),
    );
    if (hasReflowed) changed?.skipScrollback(grid.scrollback.total - linesBefore);
    for (const viewer of this.viewers.values())
      if (viewer === changed || grid.size !== sizeBefore) viewer.repaint();
    this.reportFocus();
  }

  private reportFocus(): void {
    const isFocused = this.typists.some((viewer) => viewer.isFocused);
    if (isFocused !== this.isFocused) this.listener.focusChanged((this.isFocused = isFocused));
  }
}

/** A serial line or a bare pty says 0 by 0. */
function usable(size: Size | null): Size | null {
  if (!size || !(size.columns >= 1 && size.rows >= 1)) return null;
  return { columns: Math.floor(size.columns), rows: Math.floor(size.rows) };
}
