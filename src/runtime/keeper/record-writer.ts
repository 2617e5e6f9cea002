import { errorOf } from '../../base/errors.js';
import { appendToRecord } from '../record-store.js';
import type { RecordLine } from '../record.js';

const RETRY_MS = 500;

/** Appends lines to one record in order, and keeps trying while the disk is full. */
export class RecordWriter {
  private readonly queue: { line: RecordLine; onWritten: (() => void) | undefined }[] = [];

  constructor(private readonly path: string) {}

  append(line: RecordLine, onWritten?: () => void): void {
    if (this.queue.push({ line, onWritten }) === 1) this.flush();
  }

  private flush(): void {
    for (let next = this.queue[0]; next; next = this.queue[0]) {
      const { line, onWritten } = next;
      if (errorOf(() => appendToRecord(this.path, line))) {
        setTimeout(() => this.flush(), RETRY_MS);
        return;
      }
      this.queue.shift();
      onWritten?.();
    }
  }
}
