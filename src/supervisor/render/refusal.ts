import { errnoOf, messageOf } from '../../base/errors.js';
import type { RenderProblem } from './types.js';

/** A directive cannot be carried out. The message names the cause and the fix. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly code: RenderProblem['code'] = 'render-error',
  ) {
    super(message);
  }
}

/** A system error as a refusal. Anything else is a bug, and is thrown on. */
export function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (errnoOf(error) === undefined) throw error;
  return new Refusal(`The file system refused: ${messageOf(error)}.`);
}

export function orRefusal<T>(action: () => T): T | Refusal {
  try {
    return action();
  } catch (error) {
    return asRefusal(error);
  }
}
