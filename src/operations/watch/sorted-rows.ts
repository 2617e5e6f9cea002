import type { Activities } from './activities.js';
import { type AgentFacts, compareRows, type Row, toRow } from './row.js';

/** Keeps the rows in order. Those that did not change are neither made nor sorted again. */
export class SortedRows {
  private readonly made = new WeakMap<AgentFacts, { row: Row; inputs: unknown[] }>();
  private rows: Row[] = [];

  constructor(private readonly activities: Activities) {}

  update(agents: AgentFacts[], isSupervised: (facts: AgentFacts) => boolean): Row[] {
    const current = new Set(agents.map((facts) => this.rowOf(facts, isSupervised(facts))));
    const unchanged = this.rows.filter((row) => current.delete(row));
    // A run that is already in order costs the sort one pass.
    return (this.rows = [...unchanged, ...current].sort(compareRows));
  }

  private rowOf(facts: AgentFacts, isSupervised: boolean): Row {
    const inputs = [isSupervised, ...facts.terminals.map((terminal) => this.activities.of(terminal))];
    const known = this.made.get(facts);
    if (known?.inputs.every((input, index) => input === inputs[index])) return known.row;
    const row = toRow(facts, (terminal) => this.activities.of(terminal), isSupervised);
    this.made.set(facts, { row, inputs });
    return row;
  }
}
