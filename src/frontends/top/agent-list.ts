import { remembered } from '../../base/memory.js';
import { identityOf } from '../../catalog/paths.js';
import { needsPerson } from '../../operations/status/state.js';
import type { LiveTerminal, Row } from '../../operations/watch/row.js';
import type { FleetSource } from '../../operations/watch/source.js';
import type { Dialog } from '../../runtime/activity/activity.js';
import { indentFor, inTreeOrder } from '../../spec/tree.js';

interface Tree {
  rows: Row[];
  depths: Map<Row, number>;
}

/** The filter, the selection and the scrolling. The selection stays on its agent when the order changes. */
export class AgentList {
  filter = '';
  private selectedId: string | undefined;
  private chosenTask: string | undefined;
  private lastIndex = 0;
  private firstShown = 0;
  private pageRows = 1;
  private readonly trees = new WeakMap<Row[], Tree>();

  constructor(private readonly fleet: FleetSource) {}

  get rows(): Row[] {
    const words = this.filter.toLowerCase().split(' ').filter(Boolean);
    const { rows } = this.tree;
    if (words.length === 0) return rows;
    return rows.filter((row) => {
      const text = `${this.nameOf(row)} ${row.state} ${row.note}`.toLowerCase();
      return words.every((word) => text.includes(word));
    });
  }

  get selected(): Row | undefined {
    const { rows } = this;
    return rows[this.indexIn(rows)];
  }

  /** The selected agent's terminal: the one that the user chose, else the one that most needs them. */
  get terminal(): LiveTerminal | undefined {
    const { selected } = this;
    return selected?.terminals.find(({ runtimeId }) => runtimeId === this.chosenTask) ?? selected?.terminal;
  }

  /** What a terminal asks now, whether or not the filter shows its agent. */
  dialogOf({ tag }: LiveTerminal): Dialog | undefined {
    return this.fleet.rows.find(({ dialogs }) => dialogs?.[tag])?.dialogs?.[tag];
  }

  /** This host's agents go without the host's name. */
  nameOf({ id, site }: Row): string {
    return site.host === this.fleet.site.host && id.startsWith(`${site.host}.`) ? identityOf(site, id) : id;
  }

  /** For the list, where it stands below its owner. */
  labelOf(row: Row): string {
    return indentFor(this.filter ? 0 : (this.tree.depths.get(row) ?? 0)) + this.nameOf(row);
  }

  setFilter(filter: string): void {
    this.filter = filter;
    this.lastIndex = 0;
  }

  move(steps: number): void {
    const { rows } = this;
    this.selectedId = rows[Math.max(0, Math.min(rows.length - 1, this.indexIn(rows) + steps))]?.id;
  }

  turnPage(pages: number): void {
    this.move(pages * this.pageRows);
  }

  selectNextInNeed(): void {
    const { rows } = this;
    const next = [...rows.slice(this.indexIn(rows) + 1), ...rows].find(needsPerson);
    this.selectedId = next?.id ?? this.selectedId;
  }

  switchTerminal(steps: number): void {
    const { terminal, selected } = this;
    if (!terminal || !selected) return;
    const { terminals } = selected;
    this.chosenTask = terminals.at((terminals.indexOf(terminal) + steps) % terminals.length)?.runtimeId;
  }

  /** The rows that fit, scrolled no further than keeps the selected one among them. */
  page(count: number): { rows: Row[]; position: string } {
    const { rows } = this;
    const index = this.indexIn(rows);
    this.pageRows = Math.max(1, count);
    const first = Math.max(
      0,
      index - this.pageRows + 1,
      Math.min(this.firstShown, index, rows.length - count),
    );
    this.firstShown = first;
    const range = rows.length > count ? `${first + 1}-${first + count} of ${rows.length}` : '';
    const position = [this.filter && `/${this.filter}`, range].filter(Boolean).join('  ');
    return { rows: rows.slice(first, first + count), position };
  }

  /** A tree stands where its most urgent agent would. */
  private get tree(): Tree {
    const { rows } = this.fleet;
    return remembered(this.trees, rows, () => {
      const placed = inTreeOrder(rows, ({ id, owner }) => ({ busId: id, owner }));
      return {
        rows: placed.map(({ item }) => item),
        depths: new Map(placed.map(({ item, depth }) => [item, depth])),
      };
    });
  }

  /** If the selected agent has gone, its neighbour takes over. */
  private indexIn(rows: Row[]): number {
    const found = rows.findIndex(({ id }) => id === this.selectedId);
    this.lastIndex = found >= 0 ? found : Math.max(0, Math.min(this.lastIndex, rows.length - 1));
    this.selectedId = rows[this.lastIndex]?.id;
    return this.lastIndex;
  }
}
