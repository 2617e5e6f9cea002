import type { FastifyError, FastifyReply } from 'fastify';
import { type ErrorCode, TenureError } from '../../../base/errors.js';
import { toFailure } from '../../../base/result.js';

export const SCHEMA = 'tenure.http.v1';

/** The server's own no, before any operation has been called. */
export class Refusal extends TenureError {
  constructor(
    readonly statusCode: number,
    code: ErrorCode,
    message: string,
  ) {
    super(code, message);
  }
}

/** Every failure is a document, as on the command line. */
export function sendFailure(error: FastifyError | Refusal, reply: FastifyReply): void {
  const { statusCode = 500 } = error;
  const isOfLibrary = statusCode < 500 && !(error instanceof Refusal);
  const named = isOfLibrary
    ? new TenureError(statusCode === 413 ? 'too-large' : 'usage', error.message)
    : error;
  if (statusCode === 401) reply.header('www-authenticate', 'Bearer');
  if (statusCode === 429) reply.header('retry-after', '60');
  void reply.code(statusCode).send(toFailure(SCHEMA, named));
}
