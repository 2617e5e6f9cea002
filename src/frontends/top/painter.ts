import type { Variables } from '../../catalog/site.js';
import { Branches } from '../../operations/watch/branches.js';
import { ChangeGauge } from '../../operations/watch/changes.js';
import { MemoryGauge } from '../../operations/watch/memory.js';
import type { Row } from '../../operations/watch/row.js';
import type { FleetSource } from '../../operations/watch/source.js';
import { SpendingGauge } from '../../operations/watch/spending.js';
import type { Size } from '../../runtime/screen/grid.js';
import type { ActionName } from './actions.js';
import type { AgentList } from './agent-list.js';
import type { Controls } from './controls.js';
import { Preview } from './preview.js';
import type { Picture } from './view/display.js';
import { compose, layOut } from './view/layout.js';
import {
  headLine,
  helpLines,
  keysLine,
  messageLines,
  noteLines,
  noTerminalLines,
  titleLine,
  turnLines,
} from './view/panels.js';
import { tableLines } from './view/table.js';
import { BOLD, CYAN, DIM, GREEN, type Line, RED, YELLOW } from './view/text.js';

/** Makes the picture, and holds what is read only for the screen: the preview, branches, changes, memory and tokens. */
export class Painter {
  readonly changes: ChangeGauge;
  private readonly branches: Branches;
  private readonly memory: MemoryGauge;
  private readonly spending: SpendingGauge;
  private preview: Preview | undefined;

  constructor(
    private readonly fleet: FleetSource,
    private readonly list: AgentList,
    private readonly controls: Controls,
    environment: Variables,
    private readonly onChange: () => void,
  ) {
    this.branches = new Branches(onChange);
    this.changes = new ChangeGauge(environment, onChange);
    this.memory = new MemoryGauge(fleet, onChange);
    this.spending = new SpendingGauge(onChange);
  }

  paint(size: Size): Picture {
    const { fleet, list } = this;
    const layout = layOut(size, fleet.rows.length);
    const { rows, position } = list.page(Math.max(0, layout.list.rows - 1));
    this.memory.noteShown(rows);
    this.spending.noteShown(rows);
    this.changes.noteShown(rows);

    const { dialog } = this.controls;
    const editing = dialog?.kind === 'edit' ? dialog.editor.draw(size.columns) : undefined;
    const foot =
      dialog?.kind === 'review'
        ? dialog.review.draw(size)
        : dialog?.kind === 'pager'
          ? dialog.pager.draw(size)
          : [...this.messages(size.columns), ...(editing ? [editing.line] : this.lastLines(size.columns))];
    // A preview's last rows matter most, so a taller foot must not cover them.
    const previewRows = Math.max(0, layout.preview.rows - (foot.length - 1));
    const lines = compose(layout, {
      head: [headLine(fleet.rows, fleet.hasSupervisor, position)],
      list: this.listLines(rows, layout.list.columns),
      preview: this.previewLines({ ...layout.preview, rows: previewRows }),
      foot,
    });
    return { lines, cursor: editing && { column: editing.column, row: size.rows - 1 } };
  }

  /** While nothing is shown. The next picture takes it all up again. */
  rest(): void {
    this.memory.noteShown([]);
    this.spending.noteShown([]);
    this.changes.noteShown([]);
    this.closePreview();
  }

  close(): void {
    this.closePreview();
    this.branches.close();
    this.changes.close();
    this.memory.close();
    this.spending.close();
  }

  private closePreview(): void {
    this.preview?.close();
    this.preview = undefined;
  }

  private listLines(rows: Row[], columns: number): Line[] {
    const { list } = this;
    const { selected } = list;
    const shown = rows.map((row) => ({
      row,
      name: list.labelOf(row),
      branch: row.folder === null ? null : this.branches.of(row.folder),
      change: this.changes.of(row),
      memory: this.memory.of(row),
      today: this.spending.of(row),
      isSelected: row === selected,
      ...row.elsewhere,
    }));
    const lines = tableLines(shown, columns);
    if (selected || this.fleet.errors.length > 0) return lines;
    const text = list.filter
      ? 'no agent matches'
      : this.controls.actions.offers('new')
        ? 'no agents; n gives a task to a new one'
        : 'no agents';
    return [...lines, [{ text: `  ${text}`, style: DIM }]];
  }

  private previewLines({ columns, rows }: Size): Line[] {
    const { selected, terminal } = this.list;
    if (this.preview?.terminal.tag !== terminal?.tag || this.preview?.columns !== columns)
      this.closePreview();
    if (!selected || rows === 0) return [];
    const hint = selected.terminals.length > 1 ? ` (← → for its other terminals)` : '';
    const top = [
      titleLine((terminal?.runtimeId ?? selected.id) + hint, columns),
      ...noteLines(selected, columns),
      ...turnLines(selected),
    ];
    if (!terminal) return [...top, ...noTerminalLines(selected)];
    this.preview ??= new Preview(this.fleet, terminal, columns, this.onChange);
    return [...top, ...this.preview.lines(Math.max(0, rows - top.length))];
  }

  private messages(columns: number): Line[] {
    const { notices, actions } = this.controls;
    return [
      ...messageLines(this.fleet.errors.join('; '), RED, columns),
      ...notices.flatMap(({ text, isFailure }) => messageLines(text, isFailure ? RED : GREEN, columns)),
      ...messageLines(actions.unfinished.map((doing) => `${doing}…`).join('  '), CYAN, columns),
    ];
  }

  private lastLines(columns: number): Line[] {
    const { dialog } = this.controls;
    const actions = this.controls.keysFor(this.list.selected);
    if (dialog?.kind === 'help') return helpLines(actions, columns);
    if (dialog?.kind === 'confirm') return messageLines(dialog.question, { ...YELLOW, ...BOLD }, columns);
    const { selected, terminal } = this.list;
    const isInTurn = selected?.state === 'working' || selected?.state === 'blocked';
    const options = (terminal && this.list.dialogOf(terminal)?.options) ?? [];
    const applies: Partial<Record<ActionName, boolean>> = {
      allow: options.some(({ effect }) => effect === 'allow'),
      deny: options.length > 0,
      interrupt: isInTurn,
      diff: !!selected?.place?.subject,
      merge: !!selected?.place?.subject?.isRecorded,
    };
    return [
      keysLine(
        [...actions].filter(([, action]) => applies[action] ?? true),
        columns,
      ),
    ];
  }
}
