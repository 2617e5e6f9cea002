import type { StreamMessage } from '../../messages.js';
import { deviceKey } from './http.js';

// The server sends something every ten seconds.
const SILENCE_MS = 25_000;
const RETRY_MS = [250, 500, 1000, 2000, 4000];

export interface StreamListener {
  message: (message: StreamMessage) => void;
  /** False to give up; else it connects again. */
  lost: () => boolean;
}

/** A WebSocket that comes back by itself. Several streams of events would use up a browser's six connections. */
export class Stream {
  private socket: WebSocket | undefined;
  private timer: number | undefined;
  private failures = 0;
  private readonly over = new AbortController();

  constructor(
    private readonly path: string,
    private readonly query: Record<string, string | number>,
    private readonly listener: StreamListener,
  ) {
    const { signal } = this.over;
    const hurry = (): void => void (!this.socket && !document.hidden && this.connect());
    addEventListener('online', hurry, { signal });
    addEventListener('offline', () => this.lose(), { signal });
    document.addEventListener('visibilitychange', hurry, { signal });
    this.connect();
  }

  /** It is dropped while there is no connection, so that no key arrives late. */
  send(message: object): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  close(): void {
    this.over.abort();
    this.hangUp();
  }

  private connect(): void {
    const query = new URLSearchParams(Object.entries(this.query).map(([key, value]) => [key, String(value)]));
    const url = `${location.origin.replace('http', 'ws')}/api/${this.path}?${query}`;
    const socket = (this.socket = new WebSocket(url, ['tenure', `key.${deviceKey.value}`]));
    this.after(SILENCE_MS, () => this.lose());
    socket.onclose = () => this.lose();
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(String(data)) as StreamMessage;
      if (message.type !== 'end') this.failures = 0;
      this.after(SILENCE_MS, () => this.lose());
      this.listener.message(message);
    };
  }

  private lose(): void {
    this.hangUp();
    if (!this.listener.lost()) return this.close();
    this.after(RETRY_MS[this.failures++] ?? 5000, () => this.connect());
  }

  private hangUp(): void {
    clearTimeout(this.timer);
    if (this.socket) Object.assign(this.socket, { onclose: null, onmessage: null }).close();
    this.socket = undefined;
  }

  private after(ms: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(action, ms);
  }
}
