import { TenureError } from '../../../base/errors.js';
import { operand, required, toggle } from '../../../operations/table/fields.js';
import { defineOperation } from '../../../operations/table/operation.js';
import { placeOf, refuseAgent } from './place.js';
import { type TokenInfo, Tokens } from './tokens.js';

export interface NewToken extends TokenInfo {
  status: 'added';
  /** It is given only this once. */
  token: string;
}

export default defineOperation({
  summary: 'Make a token for the HTTP API, and print it once',
  effect: 'writes',
  onCluster: 'at-caller',
  input: {
    name: required(operand('<name>', 'What it is for')),
    readOnly: toggle('Its holder may only read'),
  },

  run({ name, readOnly = false }, context): NewToken {
    refuseAgent(context);
    if (name.trim() === '') throw new TenureError('usage', 'The name is empty.');
    const tokens = new Tokens(placeOf(context));
    return { status: 'added', ...tokens.add({ name, kind: 'api', isReadOnly: readOnly }) };
  },
});
