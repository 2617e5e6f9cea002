import { join } from 'node:path';
import * as v from 'valibot';
import { bestEffort, type ErrorCode, TenureError } from '../../../base/errors.js';
import { makeFolderDurably, replaceFile } from '../../../base/files.js';
import { StoredFormat } from '../../../base/json.js';
import { toFailure } from '../../../base/result.js';
import { withFolderLock } from '../../../platform/locks.js';

const ANSWER = v.object({ document: v.string(), exitCode: v.number() });
export type Answer = v.InferOutput<typeof ANSWER>;

/** `request` is a hash, or null if the key was settled before any came. `answer` is null while the call is made. */
const FORMAT = new StoredFormat(1, v.object({ request: v.nullable(v.string()), answer: v.nullable(ANSWER) }));

export function refusal(code: ErrorCode, message: string): Answer {
  const document = JSON.stringify(toFailure('tenure.http.v1', new TenureError(code, message)));
  return { document, exitCode: code === 'usage' ? 2 : 1 };
}

/**
 * Makes a call unless its key has been used, and else gives the answer that it had. Without a call it settles the key:
 * if none has come by now, none will be made. It all rests on the disk, and so outlasts the server.
 */
export function once(
  record: string,
  signal: AbortSignal,
  call?: { request: string; make: () => Promise<Answer> },
): Promise<Answer> {
  const path = join(record, 'call.json');
  const note = (request: string | null, answer: Answer | null): void =>
    replaceFile(path, FORMAT.encode({ request, answer }), { durable: true });

  return withFolderLock(record, { signal, prepare: () => makeFolderDurably(record) }, async () => {
    const known = FORMAT.read(path);
    if (known === 'missing' && call) {
      note(call.request, null);
      const answer = await call.make();
      bestEffort(() => note(call.request, answer));
      return answer;
    }
    if (known === 'missing') note(null, null);
    if (known === 'missing' || (known !== 'damaged' && known.request === null))
      return refusal('aborted', 'The request did not reach tenure, so nothing was done.');
    if (call && known !== 'damaged' && known.request !== call.request)
      return refusal('usage', 'This Idempotency-Key has been used for another request.');
    return (
      (known !== 'damaged' && known.answer) ||
      refusal(
        'runtime-unknown',
        'The request was cut short, and may have had its effect. It was not repeated.',
      )
    );
  });
}
