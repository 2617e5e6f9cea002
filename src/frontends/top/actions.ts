import * as table from '../../operations/table.js';
import { loadOperation, type Named } from '../../operations/table/entry.js';
import type { Context } from '../../operations/table/operation.js';
import type { LiveTerminal, Row } from '../../operations/watch/row.js';
import type { Spellable } from '../cli/flags.js';
import { type Outcome, runCommand, runOnTerminal, type UserStreams } from './commands.js';

/** Ties an operation of the table to its input, which the compiler checks against the operation's fields. */
function action<Given>(
  { command }: ((options: Given) => unknown) & Named,
  inputFor: (subject: string, text: string) => NoInfer<Given> & Spellable,
  doing: string,
  done: string,
): { command: string; inputFor: (subject: string, text: string) => Spellable; doing: string; done: string } {
  return { command, inputFor, doing, done };
}

const ACTIONS = {
  attach: action(table.attach, (task) => ({ task }), 'attaching to', 'detached from'),
  prompt: action(table.prompt, (id, text) => ({ id, text }), 'prompting', 'prompted'),
  restart: action(table.restart, (id) => ({ names: [id] }), 'restarting', 'restarted'),
  suspend: action(table.suspend, (id) => ({ id }), 'suspending', 'suspended'),
  resume: action(table.resume, (id) => ({ id }), 'resuming', 'resumed'),
  retire: action(table.retire, (id) => ({ id, wait: true }), 'retiring', 'retired'),
};
export type ActionName = keyof typeof ACTIONS;
export type StateChange = Exclude<ActionName, 'attach' | 'prompt'>;

export interface Notice {
  text: string;
  isFailure: boolean;
}

/** What the user can ask for, and has asked for until its command has ended. */
export class Actions {
  /** Prompts that were not typed, by runtime id, so that nobody has to write them again. */
  readonly drafts = new Map<string, string>();
  private readonly running = new Set<{ doing: string }>();
  private readonly withheld = new Set<string>();

  private constructor(private readonly context: Context) {}

  static async open(context: Context): Promise<Actions> {
    const actions = new Actions(context);
    if (context.isCluster)
      for (const [name, { command }] of Object.entries(ACTIONS))
        if ((await loadOperation(command)).onCluster === 'local-only') actions.withheld.add(name);
    return actions;
  }

  get unfinished(): string[] {
    return [...this.running].map(({ doing }) => doing);
  }

  offers(name: ActionName): boolean {
    return !this.withheld.has(name);
  }

  attach(
    { site, runtimeId }: LiveTerminal,
    streams: UserStreams & { signal: AbortSignal },
  ): Promise<Outcome> {
    const { command, inputFor } = ACTIONS.attach;
    return runOnTerminal({ command, input: inputFor(runtimeId, ''), site }, this.context, streams);
  }

  change(change: StateChange, { site, id }: Row, name: string): Promise<Notice> {
    return this.track(change, { site, subject: id, name, text: '' });
  }

  async prompt({ site, runtimeId }: LiveTerminal, name: string, text: string): Promise<Notice> {
    const { typed, ...notice } = await this.track('prompt', { site, subject: runtimeId, name, text });
    if (typed !== true && !this.drafts.get(runtimeId)) this.drafts.set(runtimeId, text);
    return notice;
  }

  private async track(
    actionName: ActionName,
    { site, subject, name, text }: Pick<Row, 'site'> & Record<'subject' | 'name' | 'text', string>,
  ): Promise<Notice & Pick<Outcome, 'typed'>> {
    const { command, inputFor, doing, done } = ACTIONS[actionName];
    const entry = { doing: `${doing} ${name}` };
    this.running.add(entry);
    const request = { command, input: inputFor(subject, text), site };
    const { isOk, message, status, typed } = await runCommand(request, this.context);
    this.running.delete(entry);
    const said = isOk ? `${done} ${name}` : `${entry.doing} failed: ${message ?? status}`;
    return { text: said, isFailure: !isOk, typed };
  }
}
