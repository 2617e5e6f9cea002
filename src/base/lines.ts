const NEWLINE = 10;

/** Cuts bytes that come in pieces into lines, such as those of JSON from a socket or a growing file. */
export class LineSplitter {
  private unfinished: Buffer[] = [];
  unfinishedBytes = 0;

  /** The lines that `bytes` completes, without their newlines. The caller must not write to `bytes` again. */
  split(bytes: Buffer): Buffer[] {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, start)) {
      lines.push(Buffer.concat([...this.unfinished, bytes.subarray(start, end)]));
      this.unfinished = [];
      this.unfinishedBytes = 0;
      start = end + 1;
    }
    if (start < bytes.length) this.unfinished.push(bytes.subarray(start));
    this.unfinishedBytes += bytes.length - start;
    return lines;
  }
}
