import { isUtf8 } from 'node:buffer';
import { errorAt, FILE_START } from '../diagnostics.js';
import { MAX_SPEC_BYTES } from '../limits.js';
import type { Diagnostic } from '../types.js';
import { parseTokens } from './grammar.js';
import { locator } from './locate.js';
import { Outline } from './outline.js';
import { tokenize } from './tokens.js';
import { KdlError, type KdlNode } from './tree.js';

export interface KdlDocument {
  /** The byte order mark, or nothing. Followed by `text`, it encodes to the file's exact bytes. */
  bom: string;
  text: string;
  nodes: KdlNode[];
}

/** KDL forbids these everywhere; kdljs lets them pass in block comments. */
const FORBIDDEN = /[\x00-\x08\x0e-\x1f\x7f\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]/;

/** Reads KDL v2, or gives the first reason why it cannot. */
export function readKdl(bytes: Uint8Array): KdlDocument | { problem: Diagnostic } {
  const refusal = refuseBytes(bytes);
  if (refusal) return { problem: errorAt(FILE_START, refusal) };
  const decoded = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString('utf8');
  const bom = decoded.startsWith('\ufeff') ? '\ufeff' : '';
  const text = decoded.slice(bom.length);
  const locate = locator(text);
  try {
    if (!isUtf8(bytes))
      throw new KdlError('This is not UTF-8; save the file as UTF-8.', text.indexOf('\ufffd'));
    checkCharacters(text);
    const tokens = tokenize(text);
    return { bom, text, nodes: new Outline(tokens, locate).nodes(parseTokens(text, tokens)) };
  } catch (error) {
    if (error instanceof KdlError) return { problem: errorAt(locate(error.offset), error.message) };
    throw error;
  }
}

function refuseBytes(bytes: Uint8Array): string | undefined {
  if (bytes.length > MAX_SPEC_BYTES)
    return `The file is larger than ${MAX_SPEC_BYTES / 1024} KiB; move long text to files, and copy them in render.`;
  const [first, second, third, fourth] = bytes;
  const marked = (first === 0xff && second === 0xfe) || (first === 0xfe && second === 0xff);
  const unmarked = (first === 0 && third === 0 && second) || (second === 0 && fourth === 0 && first && third);
  return marked || unmarked ? 'The file is UTF-16; save it as UTF-8.' : undefined;
}

function checkCharacters(text: string): void {
  const offset = text.search(FORBIDDEN);
  if (offset < 0) return;
  const hex = text.charCodeAt(offset).toString(16).toUpperCase();
  const fix = `remove it, or write \\u{${hex}} in a quoted string`;
  throw new KdlError(`KDL forbids the invisible character U+${hex.padStart(4, '0')}; ${fix}.`, offset);
}
