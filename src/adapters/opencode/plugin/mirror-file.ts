import fs from 'node:fs';
import { dirname } from 'node:path';
import type { MirrorLine } from '../mirror-lines.js';

type Undated<Line> = Line extends unknown ? Omit<Line, 'timestamp'> : never;
export type NewLine = Undated<MirrorLine>;

/** One conversation's mirror, and what it has so far. */
export class MirrorFile {
  readonly messages = new Set<string>();
  lastOpened: Extract<MirrorLine, { type: 'opened' }> | undefined;
  undoneFrom: string | null = null;
  private readonly keys = new Set<string>();
  private unwritten = Buffer.alloc(0);

  constructor(readonly path: string) {
    const text = fs.statSync(path, { throwIfNoEntry: false }) ? fs.readFileSync(path, 'utf8') : '';
    for (const line of text.split('\n')) this.note(parsed(line));
    // A process that was killed may have left half a line.
    if (text !== '' && !text.endsWith('\n')) this.unwritten = Buffer.from('\n');
  }

  /** Unless it has that line already. */
  add(line: NewLine, atMs = Date.now()): void {
    if (line.key !== undefined && this.keys.has(line.key)) return;
    const dated = { timestamp: new Date(atMs).toISOString(), ...line };
    this.note(dated);
    this.unwritten = Buffer.concat([this.unwritten, Buffer.from(`${JSON.stringify(dated)}\n`)]);
    this.flush();
  }

  /** What the disk does not take waits for the next call, so that no turn has a hole and yet an end. */
  flush(): void {
    if (this.unwritten.length === 0) return;
    let fd: number | undefined;
    try {
      fs.mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      fd = fs.openSync(this.path, 'a', 0o600);
      while (this.unwritten.length > 0)
        this.unwritten = this.unwritten.subarray(fs.writeSync(fd, this.unwritten));
    } catch (error) {
      console.error(`tenure cannot write ${this.path}`, error);
    } finally {
      if (fd !== undefined) fs.closeSync(fd);
    }
  }

  private note(line: MirrorLine | undefined): void {
    if (line?.key !== undefined) this.keys.add(line.key);
    if (line?.message !== undefined) this.messages.add(line.message);
    if (line?.type === 'opened') this.lastOpened = line;
    if (line?.type === 'undo') this.undoneFrom = line.from;
    if (line?.type === 'removed') this.messages.delete(line.id);
  }
}

function parsed(line: string): MirrorLine | undefined {
  try {
    return JSON.parse(line) as MirrorLine;
  } catch {
    return undefined;
  }
}
