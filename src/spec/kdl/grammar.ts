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

const OVERRIDES: Pick<typeof parser, 'BACKTRACK' | 'SAVE_ERROR'> = {
  BACKTRACK: (rule) => (rule === parser.property ? atProperty : atArgument),
  // Left alone, kdljs goes on after some errors: it gives output beside them, and takes quadratic time
  // over a badly indented raw string.
  SAVE_ERROR(error) {
    // Raised while a rejection unwinds the parser, and would replace it.
    if (error.name === 'NotAllInputParsedException') return;
    throw new Rejection(error.message, error.token);
  },
};
const ORIGINALS = { BACKTRACK: parser.BACKTRACK, SAVE_ERROR: parser.SAVE_ERROR };

/** A program that uses the library may share this parser, so it is changed only for the length of a call. */
function withOverrides<T>(tokens: MarkedToken[], parse: () => T): T {
  Object.assign(parser, OVERRIDES).input = tokens;
  try {
    return parse();
  } finally {
    Object.assign(parser, ORIGINALS);
  }
}

export function parseTokens(text: string, tokens: MarkedToken[]): Node[] {
  try {
    return withOverrides(tokens, () => parser.document());
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    // Only for a wrong indent does kdljs reject a multi-line string after it has read all of it.
    const badIndent = /"""#*$/.test(parser.LA(0).image) && error.token !== parser.LA(1);
    throw explainRejection(text, tokens, badIndent ? parser.LA(0) : (error.token ?? parser.LA(1)), badIndent);
  }
}

/** One property of a valid document. Its node keeps them in an object, which loses repeats and `__proto__`. */
export function parseProperty(tokens: MarkedToken[]): [name: string, value: Value] {
  return withOverrides(tokens, () => parser.property());
}
