import fs from 'node:fs';
import { join } from 'node:path';
import { noteName, notesFolder } from '../places.js';

/** Tells tenure which conversation this process has open. */
export class LiveNote {
  private readonly path: string;
  private held: { fd: number; text: string } | undefined;

  constructor(private readonly folder: string) {
    this.path = join(notesFolder(folder), noteName(process.pid));
  }

  write(id: string, cwd: string): void {
    const text = JSON.stringify({ id, cwd });
    if (text === this.held?.text) return;
    fs.mkdirSync(notesFolder(this.folder), { recursive: true, mode: 0o700 });
    if (!this.held) this.removeThoseOfTheDead();
    const staged = `${this.path}.new`;
    fs.writeFileSync(staged, text, { mode: 0o600 });
    const fd = fs.openSync(staged, 'r');
    fs.renameSync(staged, this.path);
    if (this.held) fs.closeSync(this.held.fd);
    this.held = { fd, text };
  }

  private removeThoseOfTheDead(): void {
    for (const name of fs.readdirSync(notesFolder(this.folder)))
      if (isDead(Number.parseInt(name))) fs.rmSync(join(notesFolder(this.folder), name), { force: true });
  }
}

function isDead(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
