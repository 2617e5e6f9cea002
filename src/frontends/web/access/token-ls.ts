import { defineOperation } from '../../../operations/table/operation.js';
import { placeOf } from './place.js';
import { type TokenInfo, Tokens } from './tokens.js';

export interface TokenList {
  status: 'ok';
  /** Oldest first. */
  tokens: TokenInfo[];
}

export default defineOperation({
  summary: 'List the tokens, and the browsers that are signed in',
  effect: 'reads',
  onCluster: 'at-caller',
  input: {},
  run: (_, context): TokenList => ({ status: 'ok', tokens: new Tokens(placeOf(context)).list() }),
});
