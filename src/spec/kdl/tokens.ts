import { lexer, parser, type Token, type TokenType } from 'kdljs/src/parser/kdl.js';
import { MAX_DEPTH } from '../limits.js';
import { explainLexerStop, explainTripleQuotes } from './explain.js';
import { KdlError } from './tree.js';

export interface MarkedToken extends Token {
  /** This token opens the name of a property. */
  startsProperty?: true;
}

const STRING_STARTS = new Set([
  'Identifier',
  'OpenQuote',
  'MultiLineOpenQuote',
  'RawString',
  'MultiLineRawString',
]);

/** The lexer searches to the end of the text for each of these. Valid KDL has them only as quoted text. */
const FALSE_RAW_OPENER = /#"""[^\n-\r\x85\u2028\u2029]/g;
const MAX_FALSE_RAW_OPENERS = 100;

/** The tokens of `text`, checked against the limits and corrected where kdljs would misread them. */
export function tokenize(text: string): MarkedToken[] {
  if ((text.match(FALSE_RAW_OPENER)?.length ?? 0) > MAX_FALSE_RAW_OPENERS)
    throw explainTripleQuotes(text, text.search(FALSE_RAW_OPENER));
  const { tokens, errors } = lexUntilError(text);
  if (errors[0]) throw explainLexerStop(text, tokens, errors[0].offset);
  checkDepth(tokens);
  return correct(text, tokens);
}

/** Left alone, the shared lexer retries at every character after an error, which is quadratic on a run of "#". */
function lexUntilError(text: string): ReturnType<typeof lexer.tokenize> {
  const { recoveryEnabled } = lexer.config;
  lexer.config.recoveryEnabled = false;
  try {
    return lexer.tokenize(text);
  } finally {
    lexer.config.recoveryEnabled = recoveryEnabled;
  }
}

/** The parser recurses for each block and each nested comment, and would overflow the stack. */
function checkDepth(tokens: Token[]): void {
  let blocks = 0;
  let comments = 0;
  for (const { tokenType, startOffset } of tokens) {
    if (tokenType.name === 'LeftBrace') blocks++;
    else if (tokenType.name === 'RightBrace') blocks--;
    else if (tokenType.name === 'OpenMultiLineComment') comments++;
    else if (tokenType.name === 'CloseMultiLineComment') comments--;
    if (blocks > MAX_DEPTH || comments > MAX_DEPTH)
      throw new KdlError(`This is nested more than ${MAX_DEPTH} levels deep; flatten it.`, startOffset);
  }
}

function correct(text: string, tokens: Token[]): MarkedToken[] {
  const corrected: MarkedToken[] = [];
  let lastString: MarkedToken | undefined;
  for (const token of tokens) {
    const kind = token.tokenType.name;
    if (STRING_STARTS.has(kind)) lastString = token;
    else if (kind === 'Equals' && lastString) lastString.startsProperty = true;

    // kdljs accepts #"""text"# and #""""""#; KDL forbids both.
    if (kind.endsWith('RawString') && token.image.search(FALSE_RAW_OPENER) === token.image.indexOf('"') - 1)
      throw explainTripleQuotes(text, token.startOffset);
    // kdljs demands a space before "{" and "/-"; KDL does not.
    if (
      (kind === 'LeftBrace' || kind === 'BlockComment') &&
      corrected.at(-1)?.tokenType.name !== 'WhiteSpace'
    )
      corrected.push(standIn(parser.tokensMap.WhiteSpace, '', token));
    corrected.push(kind === 'UnicodeEscape' ? widenEscape(token) : token);
  }
  return corrected;
}

/** kdljs cuts `\u{...}` to 16 bits, so give it the character instead. */
function widenEscape(token: Token): Token {
  const codePoint = Number.parseInt(token.image.slice(3, -1), 16);
  return codePoint > 0xffff
    ? standIn(parser.tokensMap.Unicode, String.fromCodePoint(codePoint), token)
    : token;
}

function standIn(tokenType: TokenType, image: string, original: Token): Token {
  return { ...original, image, tokenType, tokenTypeIdx: tokenType.tokenTypeIdx };
}
