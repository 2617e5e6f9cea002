const MOST_BYTES = 1024 * 1024;
const SMALL_BYTES = 4096;
const RETRY_MS = 250;

/** Output that waits for disk space or a descriptor. Beyond its limit the oldest goes, and the log says how much. */
export class Backlog {
  private chunks: Buffer[] = [];
  private bytes = 0;
  private lostBytes = 0;
  private readonly timer = setInterval(() => this.flush(), RETRY_MS).unref();

  constructor(
    /** Gives what it could not write. */
    private readonly write: (data: Buffer) => Buffer,
    private readonly onEmpty: () => void,
  ) {}

  add(data: Buffer): void {
    // A copy, since the caller reuses its buffer. Many small ones would take far more memory than their bytes.
    const last = (this.chunks.at(-1)?.length ?? Infinity) < SMALL_BYTES ? this.chunks.splice(-1) : [];
    this.chunks.push(Buffer.concat([...last, data]));
    this.bytes += data.length;
    while (this.bytes > MOST_BYTES) {
      const length = this.chunks.shift()?.length ?? 0;
      this.bytes -= length;
      this.lostBytes += length;
    }
  }

  flush(): void {
    if (this.lostBytes > 0) {
      const notice = `\r\n[tenure: ${this.lostBytes} bytes are missing here, since the log could not be written]\r\n`;
      if (this.write(Buffer.from(notice)).length > 0) return;
      this.lostBytes = 0;
    }
    for (let next; (next = this.chunks[0]); this.chunks.shift()) {
      const rest = this.write(next);
      this.bytes -= next.length - rest.length;
      if (rest.length > 0) return void (this.chunks[0] = rest);
    }
    clearInterval(this.timer);
    this.onEmpty();
  }
}
