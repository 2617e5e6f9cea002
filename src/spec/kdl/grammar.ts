import { type Node, parser, type Token, type Value } from 'kdljs/src/parser/kdl.js';
import { explainRejection } from './explain.js';
import type { MarkedToken } from './tokens.js';

class Rejection extends Error {
  constructor(
    message: string,
    readonly token: Token | undefined,
  ) {
    super(message);
  }
}

// kdljs tells a property from an argument by parsing each on trial, at the price of an exception
// per argument. The tokens are already marked with the answer.
const atProperty = (): boolean => (parser.LA(1) as MarkedToken).startsProperty === true;
const atArgument = (): boolean => !atProperty();
parser.BACKTRACK = (rule) => (rule === parser.property ? atProperty : atArgument);

// Left alone, kdljs goes on after some errors: it gives output beside them, and takes quadratic time
// over a badly indented raw string.
parser.SAVE_ERROR = (error) => {
  // Raised while a rejection unwinds the parser, and would replace it.
  if (error.name === 'NotAllInputParsedException') return;
  throw new Rejection(error.message, error.token);
};

export function parseTokens(text: string, tokens: MarkedToken[]): Node[] {
  parser.input = tokens;
  try {
    return parser.document();
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    // Only for a wrong indent does kdljs reject a multi-line string after it has read all of it.
    const badIndent = /"""#*$/.test(parser.LA(0).image) && error.token !== parser.LA(1);
    throw explainRejection(text, tokens, badIndent ? parser.LA(0) : (error.token ?? parser.LA(1)), badIndent);
  }
}

/** One property of a valid document. Its node keeps them in an object, which loses repeats and `__proto__`. */
export function parseProperty(tokens: MarkedToken[]): [name: string, value: Value] {
  parser.input = tokens;
  return parser.property();
}
