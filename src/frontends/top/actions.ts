import * as table from '../../operations/table.js';
import { loadOperation, type Named } from '../../operations/table/entry.js';
import type { Context } from '../../operations/table/operation.js';
import type { LiveTerminal, Row, TerminalPlace } from '../../operations/watch/row.js';
import type { Spellable } from '../cli/flags.js';
import { type Outcome, runAsPerson, runCommand, runOnTerminal, type UserStreams } from './commands.js';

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
  allow: action(
    table.answer,
    (id, dialog) => ({ id, dialog, decision: 'allow' as const }),
    'allowing',
    'allowed',
  ),
  deny: action(
    table.answer,
    (id, dialog) => ({ id, dialog, decision: 'deny' as const }),
    'denying',
    'denied',
  ),
  diff: action(table.diff, (id) => ({ id, omitBinary: true }), 'comparing', 'compared'),
  merge: action(table.merge, (id, message) => ({ id, commit: message || undefined }), 'merging', 'merged'),
  new: action(
    table.newAgent,
    (name, task) => ({ name, task: task.trim() ? task : undefined }),
    'starting',
    'started',
  ),
  interrupt: action(table.interrupt, (id) => ({ id }), 'interrupting', 'interrupted'),
  restart: action(table.restart, (id) => ({ names: [id] }), 'restarting', 'restarted'),
  suspend: action(table.suspend, (id) => ({ id }), 'suspending', 'suspended'),
  resume: action(table.resume, (id) => ({ id }), 'resuming', 'resumed'),
  retire: action(table.retire, (id) => ({ id, wait: true }), 'retiring', 'retired'),
};
export type ActionName = keyof typeof ACTIONS;
export type Decision = 'allow' | 'deny';
export type StateChange = Exclude<
  ActionName,
  'attach' | 'prompt' | 'interrupt' | 'diff' | 'merge' | 'new' | Decision
>;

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
    { site, runtimeId }: TerminalPlace,
    streams: UserStreams & { signal: AbortSignal },
  ): Promise<Outcome> {
    const { command, inputFor } = ACTIONS.attach;
    return runOnTerminal({ command, input: inputFor(runtimeId, ''), site }, this.context, streams);
  }

  change(change: StateChange, { site, id }: Row, name: string): Promise<Notice> {
    return this.track(change, { site, subject: id, name, text: '' });
  }

  async prompt({ site, runtimeId }: TerminalPlace, name: string, text: string): Promise<Notice> {
    const { outcome, ...notice } = await this.track('prompt', { site, subject: runtimeId, name, text });
    if (outcome.typed !== true && !this.drafts.get(runtimeId)) this.drafts.set(runtimeId, text);
    return notice;
  }

  async answer(
    decision: Decision,
    { site, runtimeId }: LiveTerminal,
    name: string,
    dialogId: string,
  ): Promise<Notice> {
    const { outcome, text, isFailure } = await this.track(decision, {
      site,
      subject: runtimeId,
      name,
      text: dialogId,
    });
    return { text: outcome.label ? `${text}: ${outcome.label}` : text, isFailure };
  }

  async interrupt({ site, runtimeId }: LiveTerminal, name: string): Promise<Notice> {
    const { outcome, text, isFailure } = await this.track('interrupt', {
      site,
      subject: runtimeId,
      name,
      text: '',
    });
    const parts = [
      outcome.status === 'unchanged' ? `${name} is in no turn` : text,
      ...(outcome.background ?? []).map((command) => `still runs: ${command}`),
      ...(outcome.hasDraft ? ["someone's unsent text is in its input box"] : []),
    ];
    return { text: parts.join('; '), isFailure };
  }

  diff({ site, id }: Row, name: string): Promise<Notice & { outcome: Outcome }> {
    return this.track('diff', { site, subject: id, name, text: '' });
  }

  async merge({ site, id }: Row, name: string, commit: string): Promise<Notice & { outcome: Outcome }> {
    const told = await this.track('merge', { site, subject: id, name, text: commit });
    return told.outcome.status === 'unchanged' ? { ...told, text: `${name} has nothing to merge` } : told;
  }

  newAgent(name: string, task: string): Promise<Notice & { outcome: Outcome }> {
    return this.track('new', { site: this.context.site, subject: name, name, text: task });
  }

  async newOnTerminal(
    name: string,
    task: string,
    streams: UserStreams & { signal: AbortSignal },
  ): Promise<Notice> {
    const { command, inputFor, doing, done } = ACTIONS.new;
    const request = { command, input: inputFor(name, task), site: this.context.site };
    const isOk = await runAsPerson(request, this.context, streams);
    return { text: isOk ? `${done} ${name}` : `${doing} ${name} failed`, isFailure: !isOk };
  }

  private async track(
    actionName: ActionName,
    { site, subject, name, text }: Pick<Row, 'site'> & Record<'subject' | 'name' | 'text', string>,
  ): Promise<Notice & { outcome: Outcome }> {
    const { command, inputFor, doing, done } = ACTIONS[actionName];
    const entry = { doing: `${doing} ${name}` };
    this.running.add(entry);
    const request = { command, input: inputFor(subject, text), site };
    const outcome = await runCommand(request, this.context);
    const { isOk, message, status } = outcome;
    this.running.delete(entry);
    const said = isOk ? `${done} ${name}` : `${entry.doing} failed: ${message ?? status}`;
    return { text: said, isFailure: !isOk, outcome };
  }
}
