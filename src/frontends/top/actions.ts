import { type Outcome, runCommand } from './commands.js';
import type { LiveTerminal, Row } from '../../operations/watch/row.js';

const STATE_CHANGES = {
  restart: { words: ['restart'], doing: 'restarting', done: 'restarted' },
  suspend: { words: ['agent', 'suspend'], doing: 'suspending', done: 'suspended' },
  resume: { words: ['agent', 'resume'], doing: 'resuming', done: 'resumed' },
  retire: { words: ['agent', 'retire', '--wait'], doing: 'retiring', done: 'retired' },
};
export type StateChange = keyof typeof STATE_CHANGES;

export interface Notice {
  text: string;
  isFailure: boolean;
}

/** What the user has asked for, until its command has ended. */
export class Actions {
  /** Prompts that were not typed, by runtime id, so that nobody has to write them again. */
  readonly drafts = new Map<string, string>();
  private readonly running = new Set<{ doing: string }>();

  constructor(private readonly onEnd: (notice: Notice) => void) {}

  get unfinished(): string[] {
    return [...this.running].map(({ doing }) => doing);
  }

  async change(change: StateChange, { site, id }: Row, name: string): Promise<void> {
    const { words, doing, done } = STATE_CHANGES[change];
    await this.track(`${doing} ${name}`, `${done} ${name}`, runCommand(site, words, id));
  }

  async prompt({ site, runtimeId }: LiveTerminal, name: string, text: string): Promise<void> {
    const command = runCommand(site, ['prompt', '--stdin'], runtimeId, text);
    const { typed } = await this.track(`prompting ${name}`, `prompted ${name}`, command);
    if (typed !== true && !this.drafts.get(runtimeId)) this.drafts.set(runtimeId, text);
  }

  private async track(doing: string, done: string, command: Promise<Outcome>): Promise<Outcome> {
    const entry = { doing };
    this.running.add(entry);
    const outcome = await command;
    this.running.delete(entry);
    const { isOk, message, status } = outcome;
    this.onEnd({ text: isOk ? done : `${doing} failed: ${message ?? status}`, isFailure: !isOk });
    return outcome;
  }
}
