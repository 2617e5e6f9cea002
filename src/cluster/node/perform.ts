import '../../operations/table.js';
import { loadOperation } from '../../operations/table/entry.js';
import type { Result } from '../../operations/table/operation.js';
import { perform } from '../../operations/table/perform.js';
import { pack, unpack } from '../calls/packing.js';
import type { Context } from './context.js';

/** An operation of the table, as it travels to a node. */
export interface Request {
  command: string;
  input: Record<string, unknown>;
  /** Those that the caller has. */
  listeners: string[];
  /** The fields that hold an AbortSignal. The caller names one, as input, when it aborts. */
  signals: string[];
}

export interface Heard {
  listener: string;
  heard: unknown;
}

export async function performHere(
  { command, input, listeners, signals }: Request,
  { site, signal, emit, onInput }: Context<Heard, string>,
): Promise<Result> {
  const options = unpack(input) as Record<string, unknown>;
  for (const listener of listeners)
    options[listener] = (...heard: unknown[]) => emit({ listener, heard: pack(heard) });
  const twins = new Map(signals.map((key) => [key, new AbortController()]));
  for (const [key, twin] of twins) options[key] = twin.signal;
  onInput((key) => twins.get(key)?.abort());
  const operation = await loadOperation(command);
  return perform(command, operation, { ...options, ...site, signal }, { environment: process.env });
}
