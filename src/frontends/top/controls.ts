import {
  type LiveTerminal,
  type Row,
  sleepingTerminalOf,
  type TerminalPlace,
} from '../../operations/watch/row.js';
import type { ActionName, Actions, Decision, Notice, StateChange } from './actions.js';
import type { AgentList } from './agent-list.js';
import type { Dialog } from './dialog.js';
import type { Press } from './keys.js';
import { LineEditor } from './line-editor.js';
import { Review } from './review.js';
import { WorkDialogs } from './work-dialogs.js';

export interface ControlsListener {
  attach: (terminal: TerminalPlace) => void;
  newOnTerminal: (name: string, task: string) => void;
  /** An action has ended, and may have changed a worktree. */
  acted: () => void;
  quit: () => void;
  changed: () => void;
}

/** What each key does. */
export class Controls {
  dialog: Dialog | undefined;
  /** They stay until the next key in the list. */
  notices: Notice[] = [];
  private readonly waiting: Dialog[] = [];
  private readonly work: WorkDialogs;

  constructor(
    private readonly list: AgentList,
    readonly actions: Actions,
    private readonly listener: ControlsListener,
  ) {
    this.work = new WorkDialogs(actions, {
      open: (dialog) => this.open(dialog),
      tell: (notice) => (listener.acted(), this.tell(notice)),
      newOnTerminal: (name, task) => listener.newOnTerminal(name, task),
    });
  }

  tell(notice: Notice): void {
    this.notices = [...this.notices.filter(({ isFailure }) => isFailure), notice];
    this.listener.changed();
  }

  /** The keys that act on an agent, and what each would do to this one. */
  keysFor(row: Row | undefined): Map<string, ActionName> {
    const pause = row?.desiredState === 'suspended' ? 'resume' : 'suspend';
    const keys = {
      Enter: 'attach',
      p: 'prompt',
      a: 'allow',
      d: 'deny',
      i: 'interrupt',
      n: 'new',
      D: 'diff',
      m: 'merge',
      r: 'restart',
      s: pause,
      x: 'retire',
    } as const;
    return new Map(Object.entries(keys).filter(([, action]) => this.actions.offers(action)));
  }

  press(press: Press): void {
    const { dialog } = this;
    const { name } = press;
    if (!dialog) this.pressInList(name);
    else if (dialog.kind === 'review') this.pressInReview(name, dialog);
    else if (dialog.kind === 'pager' && !['q', 'escape', 'ctrl-c'].includes(name)) dialog.pager.scroll(name);
    else if (dialog.kind === 'edit' && !['return', 'escape', 'ctrl-c'].includes(name)) {
      dialog.editor.press(press);
      dialog.edited?.();
    } else {
      this.dialog = undefined;
      if (dialog.kind === 'edit') dialog.finish(name === 'return');
      else if (dialog.kind === 'confirm' && name.toLowerCase() === 'y') dialog.confirm();
    }
    this.dialog ??= this.waiting.shift();
    this.listener.changed();
  }

  private open(dialog: Dialog): void {
    if (this.dialog) this.waiting.push(dialog);
    else this.dialog = dialog;
    this.listener.changed();
  }

  private pressInReview(name: string, { review, confirm }: Extract<Dialog, { kind: 'review' }>): void {
    const isYes = name.toLowerCase() === 'y';
    if (review.scroll(name) || (isYes && !review.mayAnswer && !review.hasChanged)) return;
    this.dialog = undefined;
    if (!isYes) return;
    if (review.hasChanged)
      this.tell({ text: 'that dialog has changed or closed, so nothing was typed', isFailure: true });
    else confirm();
  }

  private pressInList(name: string): void {
    const { list } = this;
    const row = list.selected;
    this.notices = [];
    switch (name) {
      case 'up':
      case 'k':
        return list.move(-1);
      case 'down':
      case 'j':
        return list.move(1);
      case 'pageup':
        return list.turnPage(-1);
      case 'pagedown':
        return list.turnPage(1);
      case 'home':
      case 'g':
        return list.move(-Infinity);
      case 'end':
      case 'G':
        return list.move(Infinity);
      case 'tab':
        return list.selectNextInNeed();
      case 'left':
        return list.switchTerminal(-1);
      case 'right':
        return list.switchTerminal(1);
      case '/':
        return this.editFilter();
      case 'escape':
        return list.setFilter('');
      case 'n':
        return void (this.actions.offers('new') && this.work.askForNew());
      case '?':
        return void (this.dialog = { kind: 'help' });
      case 'q':
      case 'ctrl-c':
        return this.listener.quit();
      default:
        return row && this.pressOnAgent(name, row);
    }
  }

  private pressOnAgent(key: string, row: Row): void {
    const action = this.keysFor(row).get(key === 'return' ? 'Enter' : key);
    const { terminal } = this.list;
    const place = (row.state === 'asleep' ? undefined : terminal) ?? sleepingTerminalOf(row);
    const name = this.list.nameOf(row);
    if (action === undefined || action === 'new') return;
    if (action === 'diff') void this.work.showDiff(row, name);
    else if (action === 'merge') this.work.askToMerge(row, name);
    else if (action === 'resume') this.tellOf(this.actions.change(action, row, name));
    else if (action === 'restart' || action === 'suspend' || action === 'retire')
      this.confirm(action, row, name);
    else if (place && action === 'attach') this.listener.attach(place);
    else if (place && action === 'prompt') this.editPrompt(place, name);
    else if (!terminal || action === 'attach' || action === 'prompt')
      this.tell({ text: `${name} has no live terminal`, isFailure: true });
    else if (action === 'interrupt') this.confirmInterrupt(terminal, name);
    else this.review(action, terminal, name);
  }

  private review(decision: Decision, terminal: LiveTerminal, name: string): void {
    const { list, actions } = this;
    const asked = list.dialogOf(terminal);
    const refuse = (why: string): void => this.tell({ text: `${name} ${why}`, isFailure: true });
    if (!asked) return refuse('shows no dialog');
    if (asked.options.length === 0)
      return refuse('shows a dialog that needs you at its terminal; Enter attaches');
    if (decision === 'allow' && !asked.options.some(({ effect }) => effect === 'allow'))
      return refuse('offers nothing to allow just once; Enter attaches');
    if (decision === 'allow' && asked.isPartial)
      return refuse('asks for something that tenure can read only in part; Enter attaches');
    this.dialog = {
      kind: 'review',
      review: new Review(decision, name, asked, () => list.dialogOf(terminal)),
      confirm: () => this.tellOf(actions.answer(decision, terminal, name, asked.id)),
    };
  }

  private confirmInterrupt(terminal: LiveTerminal, name: string): void {
    this.dialog = {
      kind: 'confirm',
      question: `Interrupt ${name}? [y/N]`,
      confirm: () => this.tellOf(this.actions.interrupt(terminal, name)),
    };
  }

  private tellOf(outcome: Promise<Notice>): void {
    void outcome.then((notice) => this.tell(notice));
  }

  private confirm(change: StateChange, row: Row, name: string): void {
    const warning = row.state === 'working' || row.state === 'blocked' ? ' This cuts its turn short.' : '';
    this.dialog = {
      kind: 'confirm',
      question: `${change.charAt(0).toUpperCase()}${change.slice(1)} ${name}?${warning} [y/N]`,
      confirm: () => this.tellOf(this.actions.change(change, row, name)),
    };
  }

  private editPrompt(terminal: TerminalPlace, name: string): void {
    const { actions } = this;
    const editor = new LineEditor(`Prompt ${name}: `, actions.drafts.get(terminal.runtimeId));
    const finish = (isAccepted: boolean): void => {
      actions.drafts.set(terminal.runtimeId, isAccepted ? '' : editor.text);
      if (isAccepted && editor.text.trim() !== '') this.tellOf(actions.prompt(terminal, name, editor.text));
    };
    this.dialog = { kind: 'edit', editor, finish };
  }

  private editFilter(): void {
    const { list } = this;
    const editor = new LineEditor('Find: ', list.filter);
    this.dialog = {
      kind: 'edit',
      editor,
      edited: () => list.setFilter(editor.text),
      finish: (isAccepted) => void (isAccepted || list.setFilter('')),
    };
  }
}
