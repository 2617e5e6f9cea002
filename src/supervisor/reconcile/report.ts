import { recordEvent } from '../../catalog/journal.js';
import type { Site } from '../../catalog/paths.js';
import {
  type Hold,
  type HoldCode,
  isFault,
  type PluginFault,
  pluginField,
} from '../../runtime/observe/hold.js';

/** One thing that a reconciler did or found. */
export interface Change {
  /** Later releases may add types. */
  type:
    | 'launched'
    | 'adopted'
    | 'exited'
    | 'signalled'
    | 'collected'
    | 'rendered'
    | 'held'
    | 'drifted'
    | 'orphaned'
    | 'failed'
    | 'note';
  agent: string | null;
  runtimeId: string | null;
  message: string;
  /** Whether it makes `up --once` exit with 1. */
  isFailure: boolean;
  /** Only if `type` is `held`. */
  holdCode?: HoldCode;
  /** Only if a plugin is why it is held. */
  plugin?: PluginFault;
}

/** For what concerns no one agent, and fails no run. */
export function noteOnHost(message: string): Change {
  return { type: 'note', agent: null, runtimeId: null, message, isFailure: false };
}

/** When an agent needs another check, soonest first. */
export type Recheck =
  /** Something changed, so the plan is out of date. */
  | { kind: 'now' }
  /** Processes or a keeper are about to act, and nothing will announce it. */
  | { kind: 'soon'; withinMs: number }
  /** A setup runs, for as long as it takes. */
  | { kind: 'setup' }
  /** Something is wrong that may pass by itself. */
  | { kind: 'retry' }
  | { kind: 'at'; atMs: number };

/** What came of applying one agent's steps. */
export class Outcome {
  /** Things that happened; each is reported. */
  readonly events: Change[] = [];
  /** Things that are so; each is reported when it first appears. */
  readonly conditions: Change[] = [];
  /** Things that are so, and that an event has already told. */
  readonly implied: Change[] = [];
  readonly rechecks: Recheck[] = [];

  constructor(readonly agent: string | null) {}

  did(type: Change['type'], runtimeId: string | null, message: string, isFailure = false): void {
    this.events.push({ type, agent: this.agent, runtimeId, message, isFailure });
  }

  found(type: Change['type'], runtimeId: string | null, message: string, isFailure = false): void {
    this.conditions.push({ type, agent: this.agent, runtimeId, message, isFailure });
  }

  held(runtimeId: string | null, hold: Hold): void {
    const { code: holdCode } = hold;
    const message = `${holdCode}: ${hold.message}`;
    this.conditions.push({
      type: 'held',
      agent: this.agent,
      runtimeId,
      message,
      isFailure: isFault(hold),
      holdCode,
      ...pluginField(hold),
    });
  }

  quietly(type: Change['type'], runtimeId: string | null, message: string): void {
    this.implied.push({ type, agent: this.agent, runtimeId, message, isFailure: false });
  }
}

function keyOf({ type, runtimeId, message }: Change): string {
  return `${type} ${runtimeId} ${message}`;
}

/** Passes on each event, and each condition when it first appears. */
export class Reporter {
  private readonly known = new Map<string, Set<string>>();

  constructor(
    private readonly site: Site,
    private readonly onChange: (change: Change) => void,
  ) {}

  /** `subject` names what `outcome` gives the whole condition of. */
  report(subject: string, { events, conditions, implied }: Outcome): void {
    const known = this.known.get(subject);
    for (const event of events) this.onChange(event);
    for (const condition of conditions) {
      if (known?.has(keyOf(condition))) continue;
      this.onChange(condition);
      const { holdCode: code, agent, runtimeId, message } = condition;
      if (code) recordEvent(this.site, { type: 'hold', agent, runtimeId, message, details: { code } });
    }
    this.known.set(subject, new Set([...conditions, ...implied].map(keyOf)));
  }

  forget(subject: string): void {
    this.known.delete(subject);
  }
}
