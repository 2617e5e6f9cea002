import { toPlainLine } from '../../base/text.js';
import { KINDS, STATES } from '../../spec/profile/profile.js';
import { type Activity, MAX_MESSAGE_LENGTH, mostUrgent } from './activity.js';

export type Status = Omit<Activity, 'since'>;

// All that a program says is untrusted, so it gets only so much room.
const MAX_REPORT_LENGTH = 8192;
const MAX_RECORDS = 256;
const ID = /^[!-~]{0,128}$/;

const ROOT = '';

/** `status` is null for one that clears its record. */
export interface Report {
  id: string;
  status: Status | null;
  title?: string;
}

/** Takes `key=value:key=value`. Undefined if it is no report. */
export function parseReport(report: string): Report | undefined {
  const fields = new Map(
    report
      .slice(0, MAX_REPORT_LENGTH)
      .split(':')
      .map((field) => {
        const at = field.indexOf('=');
        return [field.slice(0, Math.max(0, at)).trim(), field.slice(at + 1).trim()];
      }),
  );
  const id = fields.get('id') ?? ROOT;
  if (!ID.test(id)) return undefined;
  if (fields.get('state') === 'clear') return { id, status: null };
  const state = STATES.find((known) => known === fields.get('state'));
  if (state === undefined) return undefined;

  const kind = (state === 'blocked' && KINDS.find((known) => known === fields.get('kind'))) || null;
  const textOf = (field: string): string =>
    toPlainLine(
      Buffer.from(fields.get(field) ?? '', 'base64').toString('utf8', 0, MAX_MESSAGE_LENGTH),
      MAX_MESSAGE_LENGTH,
    );
  return { id, status: { state, kind, message: textOf('msg') || null }, title: textOf('title') };
}

/** The records of the Program Status Protocol (OSC 7501). `id=a/b` names one below `a`, and no id the root. */
export class StatusRecords {
  private readonly records = new Map<string, Status>();
  private readonly titles = new WeakMap<Status, string>();

  apply({ id, status, title }: Report): void {
    if (!status) return this.clear(id);
    // Deleted first, so that the map stays in the order of the last reports.
    this.records.delete(id);
    this.records.set(id, status);
    if (title) this.titles.set(status, title);
    if (this.records.size > MAX_RECORDS) this.dropOldestChild();
  }

  clear(id = ROOT): void {
    for (const other of this.records.keys())
      if (id === ROOT || other === id || other.startsWith(`${id}/`)) this.records.delete(other);
  }

  /** The root's, unless a part of the program is blocked. Undefined if it says nothing. */
  get current(): Status | undefined {
    const root = this.records.get(ROOT);
    const urgent = mostUrgent([...(root ? [root] : []), ...this.records.values()]);
    return urgent?.state === 'blocked' ? urgent : (root ?? urgent);
  }

  /** What each part that is at work is called, by its id. */
  get workingParts(): Map<string, string> {
    const parts = [...this.records].filter(([id, { state }]) => id !== ROOT && state === 'working');
    return new Map(parts.map(([id, status]) => [id, this.titles.get(status) ?? status.message ?? id]));
  }

  private dropOldestChild(): void {
    const children = [...this.records].filter(([id]) => id !== ROOT);
    const [id] = children.find(([, { state }]) => state !== 'blocked') ?? children[0] ?? [];
    if (id !== undefined) this.records.delete(id);
  }
}
