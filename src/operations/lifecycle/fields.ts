import * as v from 'valibot';
import { LOCK_TIMEOUT, ON_WAITING } from '../table/common-fields.js';
import { field, text } from '../table/fields.js';
import type { Context } from '../table/operation.js';

/** The events of an operation that waits for tasks to end. */
export const WAITING = { onWaiting: ON_WAITING };
export type WaitContext = Context<typeof WAITING>;

export const REASON = text('TEXT', 'Why; kept in the spec');

/** For an operation that edits a spec. */
export const EDIT = {
  expectSha256: text('HEX', 'Only if the spec has this digest'),
  lockTimeoutMs: LOCK_TIMEOUT,
};

export const SPEC_SOURCE = {
  spec: field(v.union([v.string(), v.instance(Uint8Array)]), 'a string or bytes', 'The spec itself', {
    flag: null,
  }),
  specFile: text('FILE', 'The spec; - is standard input', { flag: 'spec' }),
  bundle: text('DIR', 'A folder with agent.kdl and its assets'),
};
