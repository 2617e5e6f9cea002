import { messageOf } from '../../base/errors.js';
import { plural } from '../../base/text.js';
import { sleep } from '../../base/time.js';
import type { KeeperClient } from '../../runtime/keeper/client.js';

// Well below what the keeper queues, so that there is room for other senders.
const MOST_UNANSWERED_BYTES = 128 * 1024;
const STALL_MS = 500;
const POLL_MS = 5;

/** Sends a viewer's keys no faster than the program reads them, and counts those that do not arrive. */
export class KeySender {
  private readonly unsent: Buffer[] = [];
  private unansweredBytes = 0;
  private waitingBytes = 0;
  private answeredAtMs = 0;
  private send: ((data: string) => Promise<unknown>) | undefined;
  private lost: { bytes: number; cause: string } | undefined;

  constructor(private readonly onLoss: () => void) {}

  get warning(): string | undefined {
    const { lost, waitingBytes } = this;
    const warnings = [
      lost && `${plural(lost.bytes, 'byte')} that you typed did not arrive: ${lost.cause}`,
      waitingBytes > 0 &&
        `up to ${plural(waitingBytes, 'byte')} that you typed still wait for the program to read them`,
    ];
    return warnings.filter(Boolean).join('; ') || undefined;
  }

  connect(client: KeeperClient): void {
    this.send = (data) => client.request('type', { data });
    this.pump();
  }

  add(data: Buffer): void {
    this.unsent.push(data);
    this.pump();
  }

  /** After a detach it waits for as long as the program goes on reading. What the keeper has by then, it still types. */
  async settle(hasTaskEnded: boolean): Promise<void> {
    this.answeredAtMs = performance.now();
    const isFlowing = (): boolean =>
      this.unansweredBytes > 0 && performance.now() - this.answeredAtMs < STALL_MS;
    // Answers that came along with the end are counted first.
    do await sleep(POLL_MS);
    while (!hasTaskEnded && isFlowing());
    this.send = undefined;
    const cause = hasTaskEnded ? 'the task ended first' : 'the program was not reading';
    this.discard(cause);
    if (!hasTaskEnded) this.waitingBytes = this.unansweredBytes;
    else if (this.unansweredBytes > 0) this.lose(this.unansweredBytes, cause);
  }

  /** Keys that were meant for one launch must not reach the next. */
  discard(cause: string): void {
    for (const { length } of this.unsent.splice(0)) this.lose(length, cause);
  }

  private pump(): void {
    const { send } = this;
    while (send && this.unansweredBytes < MOST_UNANSWERED_BYTES) {
      const data = this.unsent.shift();
      if (!data) return;
      this.unansweredBytes += data.length;
      void send(data.toString('base64'))
        .catch((error) => this.send === send && this.lose(data.length, messageOf(error)))
        .then(() => {
          this.unansweredBytes -= data.length;
          this.answeredAtMs = performance.now();
          this.pump();
        });
    }
  }

  private lose(bytes: number, cause: string): void {
    this.lost = { bytes: (this.lost?.bytes ?? 0) + bytes, cause };
    this.onLoss();
  }
}
