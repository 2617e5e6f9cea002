import type { Token } from 'kdljs/src/parser/kdl.js';
import { excerpt } from '../quote.js';
import { KdlError } from './tree.js';

// kdljs's own messages run to thousands of characters and have no position at the end of the file.

const UNCLOSED_STRING = 'This string is not closed on its line; add the ", or use """ for several lines.';
const CURLY_QUOTES = 'KDL does not take curly quotes; write straight ones (").';
const BAD_INDENT =
  'Put the closing """ of this string on a line of its own, and indent every line at least as it is.';

const NEWLINE = /[\n-\r\x85\u2028\u2029]/;
const SPACE = new Set(['WhiteSpace', 'NewLine']);
const V1_KEYWORDS = new Set(['true', 'false', 'null', 'inf', '-inf', 'nan']);
const CLOSERS = new Set(['CloseQuote', 'MultiLineCloseQuote', 'CloseMultiLineComment', 'RightBrace']);
const NEVER_CLOSED = new Map([
  ['OpenQuote', UNCLOSED_STRING],
  ['MultiLineOpenQuote', 'This string is never closed; end it with """ on a line of its own.'],
  ['OpenMultiLineComment', 'This comment is never closed; end it with */.'],
  ['LeftBrace', 'This { is never closed; add a }.'],
]);

/** KDL reads these as letters of a bare word, so the quotes would become part of the value. */
export function wrongQuoteProblem(bareWord: string): string | undefined {
  if (/^[\u2018-\u201f\u00ab\u00bb]/.test(bareWord)) return CURLY_QUOTES;
  if (/^['`]/.test(bareWord)) return `KDL does not quote with ${bareWord[0]}; write double quotes (").`;
  return undefined;
}

/** The string at `start` opens with three quotes, and something follows them on their line. */
export function explainTripleQuotes(text: string, start: number): KdlError {
  const after = text.indexOf('"""', start) + 3;
  if (/^[ \t]+[\r\n]/.test(text.slice(after)))
    return new KdlError('KDL allows no trailing space after an opening """; remove it.', after);
  return new KdlError(
    'A string that opens with """ must go on at the next line; break the line after it.',
    start,
  );
}

/** No token starts at `offset`. `tokens` are those before it. */
export function explainLexerStop(text: string, tokens: Token[], offset: number): KdlError {
  const opener = innermostOpener(tokens);
  const character = text[offset] ?? '';
  const known = commonCause(text, tokens);
  if (known) return known;
  if (opener && opener.tokenType.name !== 'LeftBrace') {
    if (character !== '\\') {
      const curly = text.slice(opener.startOffset, offset).lastIndexOf('\u201d');
      return new KdlError(
        curly < 0 ? UNCLOSED_STRING : CURLY_QUOTES,
        opener.startOffset + Math.max(0, curly),
      );
    }
    if (text[offset + 1] === '/') return new KdlError('\\/ is KDL v1; write / alone.', offset);
    return new KdlError(
      'KDL has no such escape; write \\\\ for a backslash, or use a raw string: #"..."#.',
      offset,
    );
  }
  const touching = tokens.at(-1);
  if (isNumber(touching)) return needsQuotes(text, touching);
  if (/^#+"/.test(text.slice(offset)))
    return new KdlError(
      'This raw string is never closed; end it with " and as many # as it opens with.',
      offset,
    );
  if (/^#(true|false|null)\b/i.test(text.slice(offset, offset + 7)))
    return new KdlError('Keywords are in lower case; write #true, #false or #null.', offset);
  if (character === '#')
    return new KdlError('# starts no comment in KDL; write //, or quote the text.', offset);
  if ('[]'.includes(character))
    return new KdlError('KDL has no [lists] or [tables]; write values side by side: argv "a" "b".', offset);
  return new KdlError(`Text that holds ${excerpt(character)} needs double quotes; add them.`, offset);
}

/** The grammar does not allow `culprit`. With `badIndent`, that is the end of a multi-line string. */
export function explainRejection(
  text: string,
  tokens: Token[],
  culprit: Token,
  badIndent: boolean,
): KdlError {
  const found = tokens.indexOf(culprit);
  const before = found < 0 ? tokens : tokens.slice(0, found);
  const known = commonCause(text, found < 0 ? tokens : [...before, culprit]);
  if (known) return known;
  const opener = innermostOpener(before);
  const inString = opener?.tokenType.name === 'MultiLineOpenQuote';
  if (badIndent || inString || culprit.tokenType.name === 'MultiLineOpenQuote') {
    const start = (inString ? opener : culprit).startOffset;
    const afterQuotes = text[text.indexOf('"""', start) + 3] ?? '';
    if (!NEWLINE.test(afterQuotes)) return explainTripleQuotes(text, start);
    if (badIndent) return new KdlError(BAD_INDENT, start);
  }
  // The parser looks ahead, so it may stop a little before the end that it ran into.
  const unclosed = innermostOpener(tokens);
  if (unclosed && (found < 0 || unclosed.tokenType.name !== 'LeftBrace'))
    return new KdlError(NEVER_CLOSED.get(unclosed.tokenType.name) ?? '', unclosed.startOffset);
  if (found < 0)
    return new KdlError('The file ends in the middle of a node; complete it.', text.trimEnd().length);
  return explainToken(text, before, culprit, opener);
}

function explainToken(text: string, before: Token[], culprit: Token, opener: Token | undefined): KdlError {
  const kind = culprit.tokenType.name;
  const here = (message: string): KdlError => new KdlError(message, culprit.startOffset);
  const touching = before.at(-1);
  const previous =
    before.findLast((token) => token.tokenType.name !== 'WhiteSpace')?.tokenType.name ?? 'NewLine';

  if (kind === 'Identifier' && V1_KEYWORDS.has(culprit.image))
    return here(`A bare ${culprit.image} is KDL v1; write #${culprit.image}.`);
  if (touching?.image === 'r' && /^[#"]/.test(culprit.image))
    return new KdlError('r"..." is a KDL v1 raw string; write #"..."#.', touching.startOffset);
  if (culprit.image.startsWith(',')) return here('KDL has no commas; put spaces between values.');
  if (isNumber(touching) && (kind === 'Identifier' || isNumber(culprit))) return needsQuotes(text, touching);
  if (kind === 'UnicodeEscape')
    return here('This escape is half of a surrogate pair; write the whole code point, as in \\u{1F600}.');
  if (kind === 'Equals') return here('A node takes no "="; write its name, a space and the value.');
  if (previous === 'Equals') return here('A value must follow "="; add one.');
  if (before.findLast((token) => !SPACE.has(token.tokenType.name))?.tokenType.name === 'BlockComment')
    return here('Nothing follows /- for it to comment out; remove it.');
  if (previous === 'EscLine') return here('A \\ outside a string must end its line; quote the text.');
  if (kind === 'RightBrace' && !opener) return here('This } closes nothing; remove it.');
  if (kind === 'LeftBrace' && previous === 'NewLine')
    return here('A { belongs on the line of its node; move it up.');
  if (kind === 'SemiColon') return here('This ; ends no node; remove it.');
  if (previous === 'RightBrace')
    return here('A node ends with its block; put a ; or a new line after the }.');
  if (touching && !SPACE.has(touching.tokenType.name) && !/^(LeftBrace|SemiColon)$/.test(previous))
    return here('A space is missing here; add it, or write \\" for a quote inside a string.');
  return here(`KDL does not allow ${excerpt(culprit.image)} here; if it is text, put it in double quotes.`);
}

function isNumber(token: Token | undefined): token is Token & { tokenType: { name: 'Float' | 'Integer' } } {
  return token?.tokenType.name === 'Float' || token?.tokenType.name === 'Integer';
}

function needsQuotes(text: string, { startOffset }: Token): KdlError {
  const word = /^[^\s;{}]*/.exec(text.slice(startOffset))?.[0] ?? '';
  return new KdlError(`Text that starts with a digit needs quotes; write ${excerpt(word)}.`, startOffset);
}

/** Causes that show up as an error somewhere else. `tokens` end at that error. */
function commonCause(text: string, tokens: Token[]): KdlError | undefined {
  const marker = text.search(/^(<{7}|>{7})( |$)|^={7}$/m);
  if (marker >= 0) return new KdlError('This is a merge conflict marker; resolve the conflict.', marker);
  const line = tokens.slice(tokens.findLastIndex((token) => token.tokenType.name === 'NewLine') + 1);
  for (const { tokenType, image, startOffset } of line) {
    const problem = tokenType.name === 'Identifier' ? wrongQuoteProblem(image) : undefined;
    if (problem) return new KdlError(problem, startOffset);
  }
  return undefined;
}

function innermostOpener(tokens: Token[]): Token | undefined {
  const open: Token[] = [];
  for (const token of tokens) {
    if (NEVER_CLOSED.has(token.tokenType.name)) open.push(token);
    else if (CLOSERS.has(token.tokenType.name)) open.pop();
  }
  return open.at(-1);
}
