import fs from 'node:fs';
import { bestEffort, ifPresent } from '../../base/errors.js';

/** A terminal's output on disk, rotated at its limit. A full disk loses output but never the task. */
export class TerminalLog {
  private fd: number | undefined;
  private size = 0;

  constructor(
    private readonly path: string,
    private readonly limitBytes: number,
  ) {
    this.open();
  }

  write(data: Buffer): void {
    bestEffort(() => {
      for (let rest = data; rest.length > 0;) {
        let fd = this.fd ?? this.open();
        if (this.size > 0 && this.size + rest.length > this.limitBytes) fd = this.rotate(fd);
        const written = fs.writeSync(fd, rest, 0, Math.min(rest.length, this.limitBytes));
        this.size += written;
        rest = rest.subarray(written);
      }
    });
  }

  close(): void {
    if (this.fd !== undefined) fs.closeSync(this.fd);
    this.fd = undefined;
  }

  private open(): number {
    this.fd = fs.openSync(this.path, 'a');
    this.size = fs.fstatSync(this.fd).size;
    return this.fd;
  }

  private rotate(fd: number): number {
    // Someone may have emptied the log meanwhile, and then the previous one is worth more.
    if (fs.fstatSync(fd).size >= this.size) ifPresent(() => fs.renameSync(this.path, `${this.path}.1`));
    this.close();
    return this.open();
  }
}
