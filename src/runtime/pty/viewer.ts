import type { Client } from '../keeper/serve.js';
import type { Size } from '../screen/grid.js';
import { frame, type Frame, repaint } from '../screen/repaint.js';
import type { Screen } from '../screen/screen.js';

const MAX_BACKLOG_BYTES = 512 * 1024;
const FRAME_EVERY_MS = 16;

export type Manner = Record<'readOnly' | 'lendsSize', boolean>;

/** One attached client. If it has the terminal's size it gets the output as it comes, and otherwise frames. */
export class Viewer {
  isFocused = true;
  private isBehind = false;
  private scrollbackSeen = 0;
  private lastFrame: Frame | undefined;
  private frameTimer: NodeJS.Timeout | undefined;

  /** `size` is null for a client that writes to no terminal. */
  constructor(
    private readonly client: Client,
    private readonly screen: Screen,
    public size: Size | null,
    readonly manner: Manner,
  ) {
    client.socket.on('drain', () => this.isBehind && this.repaint());
  }

  /** One that does not keep up is skipped, and gets a fresh screen once it reads again. */
  show(output: string | null, notices: string): void {
    this.isBehind ||= this.client.socket.writableLength > MAX_BACKLOG_BYTES;
    if (this.isBehind || output === '') return;
    const size = this.sizeOfFrames();
    if (size) this.frameTimer ??= setTimeout(() => this.sendFrame(), FRAME_EVERY_MS);
    this.send(size || output === null ? notices : output);
    if (size) return;
    if (output === null) this.repaint();
    else this.scrollbackSeen = this.screen.state.grid.scrollback.total;
  }

  /** It is sent no output until then. */
  awaitRepaint(): void {
    this.isBehind = true;
  }

  repaint(): void {
    const { state } = this.screen;
    this.isBehind = this.client.socket.writableLength > MAX_BACKLOG_BYTES;
    this.lastFrame = undefined;
    if (this.isBehind) return;
    if (this.sizeOfFrames()) return this.sendFrame();
    this.send(repaint(state, this.scrollbackSeen), true);
    this.scrollbackSeen = state.grid.scrollback.total;
  }

  /** For lines that its own terminal has pushed off the screen as it shrank. */
  skipScrollback(count: number): void {
    this.scrollbackSeen += count;
  }

  /** Sends what is still due, whatever the backlog. */
  finish(): void {
    if (this.sizeOfFrames()) this.sendFrame();
    else if (this.isBehind) this.send(repaint(this.screen.state, this.scrollbackSeen), true);
    this.close();
  }

  close(): void {
    clearTimeout(this.frameTimer);
    this.isBehind = false;
  }

  private sizeOfFrames(): Size | undefined {
    const { columns, rows } = this.screen.state.grid.size;
    const { size } = this;
    return size && (size.columns !== columns || size.rows !== rows) ? size : undefined;
  }

  private sendFrame(): void {
    clearTimeout(this.frameTimer);
    this.frameTimer = undefined;
    const size = this.sizeOfFrames();
    if (!size) return;
    const next = frame(this.screen.state, size);
    const last = this.lastFrame?.setUp === next.setUp ? this.lastFrame : undefined;
    const rows = next.rows.filter((row, index) => row !== last?.rows[index]);
    this.lastFrame = next;
    const changes = [last ? '' : next.setUp, next.title === last?.title ? '' : next.title, ...rows];
    this.send(`\x1b[?2026h${changes.join('')}${next.cursor}\x1b[?2026l`, !last);
  }

  private send(text: string, isRepaint = false): void {
    const data = Buffer.from(text).toString('base64');
    if (text !== '') this.client.send({ type: 'output', data, ...(isRepaint && { isRepaint }) });
  }
}
