import type { Site } from '../../catalog/paths.js';
import type { Version } from '../store/entry.js';
import type { Self } from './self.js';

/** What a handler has of the call that it serves. */
export interface Context<Event = never, Input = never> {
  self: Self;
  /** The catalog of the allocation's own agent. */
  site: Site;
  /** The version of the variable that the caller had read. Only a call about one agent has one. */
  version: () => Version;
  /** Has the caller read the variable anew, which also shows that it is still there. Null if the agent is gone. */
  reread: () => Promise<Version | null>;
  /** Aborts when the caller asks for that, or has gone. */
  signal: AbortSignal;
  emit: (event: Event) => Promise<void>;
  onInput: (listener: (input: Input) => void) => void;
}

export type Handler<Options, Result, Event = never, Input = never> = (
  options: Options,
  context: Context<Event, Input>,
) => Promise<Result>;
