import '../../operations/table.js';
import { loadOperation } from '../../operations/table/entry.js';
import type { Result } from '../../operations/table/operation.js';
import { perform } from '../../operations/table/perform.js';
import { pack, unpack } from '../calls/packing.js';
import type { Context } from './context.js';

/** An operation of the table, as it travels to a node. */
export interface Request {
  command: string;
  input: unknown;
  /** Those that the caller has. */
  listeners: string[];
}

export interface Heard {
  listener: string;
  heard: unknown;
}

export async function performHere(
  { command, input, listeners }: Request,
  { site, signal, emit }: Pick<Context<Heard>, 'site' | 'signal' | 'emit'>,
): Promise<Result> {
  const relays = listeners.map((listener): [string, unknown] => [
    listener,
    (...heard: unknown[]) => emit({ listener, heard: pack(heard) }),
  ]);
  const options = { ...(unpack(input) as object), ...Object.fromEntries(relays), ...site, signal };
  return perform(command, await loadOperation(command), options, { environment: process.env });
}
