import { Actions, type Notice, type StateChange } from './actions.js';
import type { AgentList } from './agent-list.js';
import type { LiveTerminal, Row } from '../../operations/watch/row.js';
import type { Press } from './keys.js';
import { LineEditor } from './line-editor.js';

/** What takes the keys in place of the list. It is bound to the agent that was selected when it opened. */
export type Dialog =
  | { kind: 'help' }
  | { kind: 'confirm'; question: string; confirm: () => void }
  | { kind: 'edit'; editor: LineEditor; edited?: () => void; finish: (isAccepted: boolean) => void };

export interface ControlsListener {
  attach: (terminal: LiveTerminal) => void;
  quit: () => void;
  changed: () => void;
}

/** What each key does. */
export class Controls {
  readonly actions = new Actions((notice) => this.tell(notice));
  dialog: Dialog | undefined;
  /** They stay until the next key in the list. */
  notices: Notice[] = [];

  constructor(
    private readonly list: AgentList,
    private readonly listener: ControlsListener,
  ) {}

  tell(notice: Notice): void {
    this.notices = [...this.notices.filter(({ isFailure }) => isFailure), notice];
    this.listener.changed();
  }

  press(press: Press): void {
    const { dialog } = this;
    const { name } = press;
    if (!dialog) this.pressInList(name);
    else if (dialog.kind === 'edit' && !['return', 'escape', 'ctrl-c'].includes(name)) {
      dialog.editor.press(press);
      dialog.edited?.();
    } else {
      this.dialog = undefined;
      if (dialog.kind === 'edit') dialog.finish(name === 'return');
      else if (dialog.kind === 'confirm' && name.toLowerCase() === 'y') dialog.confirm();
    }
    this.listener.changed();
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
    const { terminal } = this.list;
    const name = this.list.nameOf(row);
    if (key === 'return' || key === 'p') {
      if (!terminal) this.tell({ text: `${name} has no live terminal`, isFailure: true });
      else if (key === 'p') this.editPrompt(terminal, name);
      else this.listener.attach(terminal);
    } else if (key === 's' && row.desiredState === 'suspended') void this.actions.change('resume', row, name);
    else if (key === 's') this.confirm('suspend', row, name);
    else if (key === 'r') this.confirm('restart', row, name);
    else if (key === 'x') this.confirm('retire', row, name);
  }

  private confirm(change: StateChange, row: Row, name: string): void {
    const warning = row.state === 'working' || row.state === 'blocked' ? ' This cuts its turn short.' : '';
    this.dialog = {
      kind: 'confirm',
      question: `${change.charAt(0).toUpperCase()}${change.slice(1)} ${name}?${warning} [y/N]`,
      confirm: () => void this.actions.change(change, row, name),
    };
  }

  private editPrompt(terminal: LiveTerminal, name: string): void {
    const { actions } = this;
    const editor = new LineEditor(`Prompt ${name}: `, actions.drafts.get(terminal.runtimeId));
    const finish = (isAccepted: boolean): void => {
      actions.drafts.set(terminal.runtimeId, isAccepted ? '' : editor.text);
      if (isAccepted && editor.text.trim() !== '') void actions.prompt(terminal, name, editor.text);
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
