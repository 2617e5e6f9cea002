import type { KdlNode } from './kdl/tree.js';

/** Puts `text` in place of the characters from `start` up to `end`. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** Nothing but spaces, and perhaps a comment, up to a line break. */
const REST_OF_LINE = /[ \t]*(?:\/\/[^\n-\r\x85\u2028\u2029]*)?(\r\n|\n|\r)/y;
const BLANK_REST_OF_LINE = /[ \t]*(?:\r\n|\n|\r)/y;
const SPACES = /[ \t]*/y;

/** `splices` must be in file order. */
export function applySplices(text: string, splices: Splice[]): string {
  let result = '';
  let done = 0;
  for (const splice of splices) {
    result += text.slice(done, splice.start) + splice.text;
    done = splice.end;
  }
  return result + text.slice(done);
}

/** Adds a node in the block's own style, such that `removeNode` takes exactly these characters out again. */
export function insertFirstChild(text: string, parent: KdlNode, child: string): Splice {
  const insert = (offset: number, added: string): Splice => ({ start: offset, end: offset, text: added });
  if (parent.blockStart === undefined) return insert(parent.end, ` { ${child} }`);
  const line = matchAt(REST_OF_LINE, text, parent.blockStart);
  if (!line) return insert(skipSpaces(text, parent.blockStart), `${child}; `);
  const sibling = parent.children[0];
  const indent =
    (sibling && indentBefore(text, sibling.start)) ?? `${indentBefore(text, parent.start) ?? ''}  `;
  return insert(parent.blockStart + line[0].length, indent + child + line[1]);
}

/** Takes out a node and its `;`, and its line if it has one to itself. Comments beside it stay. */
export function removeNode(text: string, node: KdlNode): Splice[] {
  const remove = (start: number, end: number): Splice => ({ start, end, text: '' });
  const { start, semicolon } = node;
  if (semicolon !== undefined && semicolon !== skipSpaces(text, node.end))
    return [remove(start, node.end), remove(semicolon, semicolon + 1)];
  const end = semicolon === undefined ? node.end : semicolon + 1;
  const indent = indentBefore(text, start);
  const rest = matchAt(BLANK_REST_OF_LINE, text, end);
  if (indent !== undefined && rest) return [remove(start - indent.length, end + rest[0].length)];
  return [remove(start, text[end] === ' ' ? end + 1 : end)];
}

/** Undefined unless `offset` is the first thing on its line. */
function indentBefore(text: string, offset: number): string | undefined {
  let start = offset;
  while (text[start - 1] === ' ' || text[start - 1] === '\t') start--;
  return start === 0 || /[\r\n]/.test(text[start - 1] ?? '') ? text.slice(start, offset) : undefined;
}

function skipSpaces(text: string, offset: number): number {
  return offset + (matchAt(SPACES, text, offset)?.[0].length ?? 0);
}

function matchAt(sticky: RegExp, text: string, offset: number): RegExpExecArray | null {
  sticky.lastIndex = offset;
  return sticky.exec(text);
}
