import { TenureError } from '../base/errors.js';
import { nameProblem } from '../spec/names.js';
import type { AgentId } from '../spec/place.js';
import type { Declarations } from './declarations.js';
import { commandFor } from './site.js';

const LONGEST_BUS_ID_BYTES = 401;

/** Refuses what could never name an agent or a task, such as `../x`. */
export function checkName(name: unknown): asserts name is string {
  const problem =
    typeof name !== 'string'
      ? 'must be a string'
      : Buffer.byteLength(name) > LONGEST_BUS_ID_BYTES || /[/\x00-\x1f\x7f]|^[.-]|^$/.test(name)
        ? nameProblem(name)
        : undefined;
  if (problem === undefined) return;
  throw new TenureError('usage', `${JSON.stringify(name)} cannot be an id: it ${problem}.`);
}

/** Bus ids are matched whole, since both halves may hold dots. A bare identity must be unique. */
export function matchAgent(name: string, candidates: readonly AgentId[]): AgentId | undefined {
  const exact = candidates.find((id) => id.busId === name);
  if (exact) return exact;
  const matches = new Map(candidates.filter((id) => id.identity === name).map((id) => [id.busId, id]));
  if (matches.size <= 1) return [...matches.values()][0];
  throw new TenureError('ambiguous', `${name} could be ${[...matches.keys()].join(' or ')}. Use the bus id.`);
}

/** A declared agent, else a seat that an unpublish left, else one of `others`. */
export function findAgent(
  declarations: Declarations,
  name: string,
  others: readonly AgentId[] = [],
): AgentId | undefined {
  checkName(name);
  const undeclared = (): AgentId[] => [...declarations.seats, ...others];
  const found =
    declarations.byBusId.get(name)?.[0] ??
    undeclared().find((id) => id.busId === name) ??
    matchAgent(name, declarations.all) ??
    matchAgent(name, undeclared());
  return found && { busId: found.busId, host: found.host, identity: found.identity };
}

export function agentNotFound(declarations: Declarations, name: string): TenureError {
  const [failed] = declarations.failedReads;
  if (failed) return new TenureError('io', `${name} was not found, but ${failed.message}. Fix that first.`);
  return new TenureError(
    'not-found',
    `No agent ${name} is declared in ${declarations.site.catalog}. To list them: ${commandFor(declarations.site, 'ls')}`,
  );
}
