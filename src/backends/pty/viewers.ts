import type { Exit } from '../exit.js';
import type { TerminalSize } from '../keeper/protocol.js';
import type { Client } from '../keeper/serve.js';

const MAX_BACKLOG_BYTES = 512 * 1024;
const LARGEST_SIDE = 1000;

// The keeper's screen answers these. A viewer's terminal would answer again, as stray keystrokes.
const QUERIES =
  /\x1b\[(?:\??[56]n|[>=]?0?c|\??\d+\$p|\?u|>0?q)|\x1b(?:\](?:1[01]|7501);\?|P\$q[ -~]{1,3})(?:\x07|\x1b\\)/g;
const UNFINISHED_SEQUENCE = /\x1b(?:\[[\d;?>=$]{0,24}|[\]P][ -~]{0,6}\x1b?)?$/;

interface Viewer {
  size: TerminalSize | null;
  readOnly: boolean;
  isBehind: boolean;
}

/** The clients attached to one terminal. */
export class Viewers {
  private readonly viewers = new Map<Client, Viewer>();
  private unfinished = '';

  constructor(
    private readonly repaint: () => string,
    private readonly resizeTerminal: (size: TerminalSize) => void,
  ) {}

  add(client: Client, size: TerminalSize | null, readOnly: boolean): void {
    if (client.socket.destroyed) return;
    const viewer: Viewer = { size, readOnly, isBehind: false };
    this.viewers.set(client, viewer);
    client.socket.on('close', () => this.viewers.delete(client) && this.fit());
    client.socket.on('drain', () => viewer.isBehind && this.catchUp(client, viewer));
    this.fit();
    this.catchUp(client, viewer);
  }

  mayType(client: Client): boolean {
    return this.viewers.get(client)?.readOnly === false;
  }

  resize(client: Client, size: TerminalSize): void {
    const viewer = this.viewers.get(client);
    if (!viewer) return;
    viewer.size = size;
    this.fit();
    this.catchUp(client, viewer);
  }

  show(data: Buffer): void {
    if (this.viewers.size === 0) return void (this.unfinished = '');
    const text = this.unfinished + data.toString('latin1');
    this.unfinished = UNFINISHED_SEQUENCE.exec(text.slice(-32))?.[0] ?? '';
    const shown = text.slice(0, text.length - this.unfinished.length).replace(QUERIES, '');
    for (const [client, viewer] of this.viewers) this.send(client, viewer, Buffer.from(shown, 'latin1'));
  }

  end({ exitCode, signal }: Exit): void {
    for (const client of this.viewers.keys()) {
      client.send({ type: 'ended', exitCode, signal });
      client.socket.end();
    }
    this.viewers.clear();
  }

  /** A viewer that does not keep up is skipped, and gets a fresh screen once it reads again. */
  private send(client: Client, viewer: Viewer, data: Buffer): void {
    viewer.isBehind ||= client.socket.writableLength > MAX_BACKLOG_BYTES;
    if (!viewer.isBehind) client.send({ type: 'output', data: data.toString('base64') });
  }

  private catchUp(client: Client, viewer: Viewer): void {
    viewer.isBehind = false;
    if (this.viewers.has(client)) this.send(client, viewer, Buffer.from(this.repaint()));
  }

  /** The terminal takes the largest size that fits every viewer who can type. */
  private fit(): void {
    const sizes = [...this.viewers.values()].flatMap(({ size, readOnly }) =>
      size && !readOnly && size.columns >= 2 && size.rows >= 1 ? [size] : [],
    );
    if (sizes.length === 0) return;
    this.resizeTerminal({
      columns: Math.floor(Math.min(LARGEST_SIDE, ...sizes.map((size) => size.columns))),
      rows: Math.floor(Math.min(LARGEST_SIDE, ...sizes.map((size) => size.rows))),
    });
  }
}
