import type { Site } from '../../catalog/paths.js';
import type { Variables } from '../../catalog/site.js';
import type { Fields, NoFields, Values } from './fields.js';

/** What an operation has of its caller, besides its input. */
export interface Context<Events = NoFields> {
  /** As named, or by default. `openSite` checks it. */
  site: Site;
  /** Whether the caller aims at a cluster, whose address is then in `environment`. */
  isCluster: boolean;
  environment: Variables;
  /** Ends every wait, with the error code `aborted`. */
  signal: AbortSignal;
  /** Those of the operation's listeners that the caller gave. */
  events: Values<Events>;
}

/** What `run` gives. To fail, it throws. */
export interface Outcome {
  status: string;
}

/** What the caller gets. */
export interface Result extends Outcome {
  schema: string;
}

export type OnCluster<Key> =
  /** It is refused. */
  | 'local-only'
  /** It needs neither a catalog nor a cluster. */
  | 'no-site'
  /** `run` is called on the node of the agent, or task, that this field of the input names. */
  | { nodeOf: Key }
  /** It needs the cluster's store or several nodes, so src/cluster has a function for it. */
  | 'coordinated'
  /** `run` is called where the caller is, and reaches the cluster by itself. */
  | 'at-caller';

export interface Operation<Input = Fields, Events = Fields, Own = Outcome> {
  /** One line for help, with no full stop. */
  summary: string;
  effect: 'reads' | 'writes';
  onCluster: OnCluster<keyof Input & string>;
  /** Of one that is local only: the command that comes closest on a cluster. */
  insteadOnCluster?: string;
  input: Input;
  /** Of the fields in each row, only one may be given. */
  exclusive?: readonly (readonly (keyof Input & string)[])[];
  events?: Events;
  /** Added to a failure that comes before `run`. */
  notStarted?: object;
  run(input: Values<Input>, context: Context<Events>): Own | Promise<Own>;
}

/** Infers the types of the input, the listeners and the result. */
export function defineOperation<Input extends Fields, Own extends Outcome, Events extends Fields = NoFields>(
  operation: Operation<Input, Events, Own>,
): Operation<Input, Events, Own> {
  return operation;
}

/** The `schema` of the documents that an operation answers with. */
export function schemaOf(name: string): string {
  return `tenure.${name.replaceAll(' ', '-')}.v1`;
}
