import { TenureError } from '../../../base/errors.js';
import { operand, required } from '../../../operations/table/fields.js';
import { defineOperation } from '../../../operations/table/operation.js';
import { placeOf } from './place.js';
import { Tokens } from './tokens.js';

export interface RevokedToken {
  status: 'revoked';
  id: string;
}

export default defineOperation({
  summary: 'Revoke a token or sign a browser out, and end its streams',
  effect: 'writes',
  onCluster: 'at-caller',
  input: { token: required(operand('<token>', 'Its id, or a name that only it has')) },

  run({ token }, context): RevokedToken {
    const tokens = new Tokens(placeOf(context));
    if (tokens.revoke(token)) return { status: 'revoked', id: token };
    // Whoever has found a leaked token has the whole of it.
    const whole = tokens.find(token);
    const ids = (whole ? [whole] : tokens.list().filter(({ name }) => name === token)).map(({ id }) => id);
    const [id] = ids;
    if (id === undefined)
      throw new TenureError('not-found', 'No token has that id or name. serve token ls lists them.');
    if (ids.length > 1)
      throw new TenureError('ambiguous', `Several tokens have that name; give an id: ${ids.join(', ')}.`);
    tokens.revoke(id);
    return { status: 'revoked', id };
  },
});
