import type { Site } from '../../catalog/paths.js';
import type { Self } from './self.js';

/** What an operation has of the call that it serves. */
export interface Context<Event = never, Input = never> {
  self: Self;
  /** The catalog of the allocation's own agent. */
  site: Site;
  /** Of the version of the variable that the caller had read. */
  index: number;
  /** Aborts when the caller asks for that, or has gone. */
  signal: AbortSignal;
  emit: (event: Event) => Promise<void>;
  onInput: (listener: (input: Input) => void) => void;
}

export type Operation<Options, Result, Event = never, Input = never> = (
  options: Options,
  context: Context<Event, Input>,
) => Promise<Result>;
