import { messageOf } from '../../base/errors.js';
import { KeeperClient, KeeperGone, KeeperOutdated } from '../../runtime/keeper/client.js';
import type { KeeperMessage, RequestBody } from '../../runtime/keeper/protocol.js';
import type { Size } from '../../runtime/screen/grid.js';
import type { LiveTerminal } from './row.js';
import type { PreviewListener } from './source.js';

const PATIENCE_MS = 3000;
const RETRY_MS = 2000;
const SILENT = 'its keeper does not answer';

export interface StreamListener {
  message: (message: KeeperMessage) => void;
  /** Why no messages come. They may come again later. */
  problem: (reason: string) => void;
}

/** Makes a request that a keeper goes on answering, and makes it again if the connection is lost. */
export class KeeperStream<Name extends 'follow' | 'attach'> {
  private client: KeeperClient | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    private readonly terminal: LiveTerminal,
    private readonly type: Name,
    private readonly body: RequestBody<Name>,
    private readonly listener: StreamListener,
  ) {
    void this.connect();
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.client?.close();
  }

  private async connect(): Promise<void> {
    const { terminal, listener } = this;
    let reason = SILENT;
    this.timer = setTimeout(() => listener.problem(SILENT), PATIENCE_MS);
    try {
      const client = (this.client = KeeperClient.connect(terminal.site, 'pty', terminal.keeperTag));
      const closed = new Promise<void>((resolve) => client.once('close', resolve));
      client.on('message', (message) => {
        if (this.isClosed) return;
        // A keeper cannot exit while it has a client.
        if (message.type === 'ended') this.close();
        listener.message(message);
      });
      await client.require(this.type);
      await client.request(this.type, this.body);
      clearTimeout(this.timer);
      await closed;
    } catch (error) {
      if (error instanceof KeeperOutdated) {
        this.close();
        return listener.problem(error.message);
      }
      if (!(error instanceof KeeperGone)) reason = `its keeper cannot be asked: ${messageOf(error)}`;
    }
    clearTimeout(this.timer);
    this.client?.close();
    if (this.isClosed) return;
    this.timer = setTimeout(() => void this.connect(), RETRY_MS);
    listener.problem(reason);
  }
}

export function watchTerminal(
  terminal: LiveTerminal,
  size: Size,
  { output, problem }: PreviewListener,
): KeeperStream<'attach'> {
  const message = (sent: KeeperMessage): void =>
    void (sent.type === 'output' && output(Buffer.from(sent.data, 'base64'), sent.isRepaint));
  return new KeeperStream(
    terminal,
    'attach',
    { tag: terminal.tag, size, readOnly: true },
    { message, problem },
  );
}
