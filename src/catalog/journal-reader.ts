import { Follower } from '../base/follow.js';
import { LineSplitter } from '../base/lines.js';
import { JOURNAL_LINE, type JournalEvent } from './journal.js';

export class JournalReader {
  private readonly follower: Follower;
  private readonly lines = new LineSplitter();
  private hasRead = false;

  constructor(private readonly path: string) {
    this.follower = new Follower(path);
  }

  read(): JournalEvent[] {
    const bytes = this.hasRead ? this.follower.readNew() : this.follower.readLast(Infinity);
    this.hasRead = true;
    return this.lines.split(bytes).flatMap((line) => {
      // What does not parse is a blank line, or one that a crash tore.
      const event = line.length === 0 ? 'damaged' : JOURNAL_LINE.decode(line.toString(), this.path);
      return event === 'damaged' ? [] : event;
    });
  }
}
