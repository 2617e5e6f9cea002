import { StringDecoder } from 'node:string_decoder';
import { Follower } from '../base/follow.js';
import { JOURNAL_LINE, type JournalEvent } from './journal.js';

export class JournalReader {
  private readonly follower: Follower;
  private readonly decoder = new StringDecoder();
  private unfinished: string | undefined;

  constructor(private readonly path: string) {
    this.follower = new Follower(path);
  }

  read(): JournalEvent[] {
    const bytes = this.unfinished === undefined ? this.follower.readLast(Infinity) : this.follower.readNew();
    const lines = ((this.unfinished ?? '') + this.decoder.write(bytes)).split('\n');
    this.unfinished = lines.pop() ?? '';
    return lines.flatMap((line) => {
      // What does not parse is a blank line, or one that a crash tore.
      const event = line === '' ? 'damaged' : JOURNAL_LINE.decode(line, this.path);
      return event === 'damaged' ? [] : event;
    });
  }
}
