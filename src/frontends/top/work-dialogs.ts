import { describeChange } from '../../operations/status/work.js';
import type { Row } from '../../operations/watch/row.js';
import { PatchLines } from '../patch-lines.js';
import type { Actions, Notice } from './actions.js';
import type { Outcome } from './commands.js';
import type { Dialog } from './dialog.js';
import { LineEditor } from './line-editor.js';
import { Pager } from './pager.js';
import { BOLD, CYAN, GREEN, RED, type Span, YELLOW } from './view/text.js';

/** Wrapping more would hold up the screen. */
const LONGEST_PATCH = 1_000_000;
const STYLES = { red: { color: 1 }, green: GREEN, dim: CYAN, bold: BOLD };

export interface WorkListener {
  /** It waits its turn if another dialog is open. */
  open: (dialog: Dialog) => void;
  tell: (notice: Notice) => void;
  newOnTerminal: (name: string, task: string) => void;
}

/** The steps behind the keys for new, diff and merge. */
export class WorkDialogs {
  /** What was typed for a new agent that was not made, so that nobody has to write it again. */
  private draft = { name: '', task: '' };

  constructor(
    private readonly actions: Actions,
    private readonly listener: WorkListener,
  ) {}

  askForNew(): void {
    this.ask('New agent, name: ', this.draft.name, (typed) => {
      const name = (this.draft.name = typed.trim());
      if (name === '') return;
      const editor = new LineEditor(`Task for ${name}: `, this.draft.task);
      const finish = (isAccepted: boolean): void => {
        this.draft.task = editor.text;
        if (isAccepted) void this.makeNew(name, editor.text);
      };
      this.listener.open({ kind: 'edit', editor, finish });
    });
  }

  async showDiff(row: Row, name: string): Promise<void> {
    const { outcome, ...notice } = await this.actions.diff(row, name);
    const { size } = outcome;
    if (notice.isFailure || !size) return this.listener.tell(notice);
    if (size.files === 0)
      return this.listener.tell({ text: `${name} has changed nothing`, isFailure: false });
    const title = `${name}: ${describeChange({ size, isCurrent: true })}`;
    this.listener.open({ kind: 'pager', pager: new Pager(title, linesOfDiff(outcome)) });
  }

  askToMerge(row: Row, name: string): void {
    const base = row.place?.subject?.record.base ?? 'its base';
    this.listener.open({
      kind: 'confirm',
      question: `Merge the work of ${name} into ${base}? [y/N]`,
      confirm: () => void this.merge(row, name, ''),
    });
  }

  private ask(label: string, text: string, accept: (text: string) => void): void {
    const editor = new LineEditor(label, text);
    this.listener.open({
      kind: 'edit',
      editor,
      finish: (isAccepted) => void (isAccepted && accept(editor.text)),
    });
  }

  /** It never approves a project's file itself. At the terminal, `new` shows the file and asks. */
  private async makeNew(name: string, task: string): Promise<void> {
    const { outcome, ...notice } = await this.actions.newAgent(name, task);
    if (!notice.isFailure && this.draft.name === name) this.draft = { name: '', task: '' };
    this.listener.tell(notice);
    if (outcome.code === 'denied' || outcome.code === 'ambiguous')
      this.listener.open({
        kind: 'confirm',
        question: `Run new for ${name} at the terminal, where it can ask you? [y/N]`,
        confirm: () => {
          this.draft = { name: '', task: '' };
          this.listener.newOnTerminal(name, task);
        },
      });
  }

  private async merge(row: Row, name: string, commit: string): Promise<void> {
    const { outcome, ...notice } = await this.actions.merge(row, name, commit);
    if (!notice.isFailure) return this.listener.tell(notice);
    if (outcome.reason === 'uncommitted' && commit === '') {
      this.listener.tell({ text: outcome.message ?? notice.text, isFailure: true });
      return this.ask('Commit it and merge; message: ', '', (message) => {
        if (message.trim() !== '') void this.merge(row, name, message);
      });
    }
    const lines = (outcome.message ?? notice.text).split('\n').map((text) => ({ text, style: RED }));
    this.listener.open({ kind: 'pager', pager: new Pager(`${name} was not merged`, lines) });
  }
}

function linesOfDiff({ patch, files = [], isRebasing }: Outcome): Span[] {
  const lines = new PatchLines().read(Buffer.from(patch?.slice(0, LONGEST_PATCH) ?? ''));
  const isCut = typeof patch !== 'string' || patch.length > LONGEST_PATCH;
  const notes = [
    ...(isRebasing ? ['A rebase is unfinished, so the commits that it has yet to repeat are missing.'] : []),
    ...files.flatMap(({ path, change }) =>
      change === 'repository' ? `${path} is a git repository of its own.` : [],
    ),
  ];
  const cut = isCut ? ['The patch is too long to show here in full. tenure diff prints all of it.'] : [];
  const warning = (text: string): Span => ({ text, style: YELLOW });
  return [
    ...[...notes, ...cut].map(warning),
    ...lines.map(({ text, colour }) => ({ text, style: colour && STYLES[colour] })),
    ...(lines.length > 0 ? cut.map(warning) : []),
  ];
}
