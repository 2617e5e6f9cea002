import { type Activity, unknownActivity } from '../../runtime/activity/activity.js';
import { KeeperStream } from './keeper-stream.js';
import type { LiveTerminal } from './row.js';

export interface ActivityListener {
  changed: () => void;
  /** The launch or its keeper may have ended. */
  lost: (terminal: LiveTerminal) => void;
}

interface Followed {
  stream: KeeperStream<'follow'>;
  activity?: Activity;
}

/** What each terminal's program is doing, as its keeper tells it. */
export class Activities {
  private readonly byTag = new Map<string, Followed>();

  constructor(private readonly listener: ActivityListener) {}

  get haveAllAnswered(): boolean {
    return [...this.byTag.values()].every(({ activity }) => activity);
  }

  of({ tag }: LiveTerminal): Activity {
    return this.byTag.get(tag)?.activity ?? unknownActivity();
  }

  followOnly(terminals: LiveTerminal[]): void {
    const wanted = new Set(terminals.map(({ tag }) => tag));
    for (const [tag, { stream }] of this.byTag)
      if (!wanted.has(tag)) {
        stream.close();
        this.byTag.delete(tag);
      }
    for (const terminal of terminals) if (!this.byTag.has(terminal.tag)) this.follow(terminal);
  }

  private follow(terminal: LiveTerminal): void {
    const { listener } = this;
    const { tag } = terminal;
    const followed: Partial<Followed> = {};
    const hear = (activity: Activity): void => {
      followed.activity = activity;
      listener.changed();
    };
    const lose = (reason: string | null): void => {
      if (reason !== null && followed.activity?.message === reason) return;
      hear(unknownActivity(reason));
      listener.lost(terminal);
    };
    const stream = new KeeperStream(
      terminal,
      'follow',
      { tag },
      {
        message(message) {
          if (message.type === 'activity') hear(message.activity);
          else if (message.type === 'ended') lose(null);
        },
        problem: lose,
      },
    );
    this.byTag.set(tag, Object.assign(followed, { stream }));
  }
}
