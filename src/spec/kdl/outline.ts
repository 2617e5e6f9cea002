import type { Node, Token } from 'kdljs/src/parser/kdl.js';
import { parseProperty } from './grammar.js';
import type { Locate } from './locate.js';
import type { MarkedToken } from './tokens.js';
import type { KdlNode, KdlValue } from './tree.js';

const NODE_ENDS = new Set(['NewLine', 'LineComment', 'SemiColon', 'RightBrace', 'EOF']);
const UNQUOTED = new Set(['Identifier', 'Integer', 'Float', 'FloatKeyword', 'Boolean', 'Null']);
const CLOSERS = new Map([
  ['OpenQuote', 'CloseQuote'],
  ['MultiLineOpenQuote', 'MultiLineCloseQuote'],
  ['OpenMultiLineComment', 'CloseMultiLineComment'],
  ['LeftParenthesis', 'RightParenthesis'],
  ['LeftBrace', 'RightBrace'],
]);

/** kdljs gives nodes no positions. This walks the tokens that it accepted, in step with its nodes. */
export class Outline {
  private index = 0;

  constructor(
    private readonly tokens: MarkedToken[],
    private readonly locate: Locate,
  ) {}

  nodes(parsed: Node[]): KdlNode[] {
    return parsed.map((node) => {
      this.skipToNode();
      return this.node(node);
    });
  }

  private node({ name, values, children }: Node): KdlNode {
    const start = this.token.startOffset;
    this.skipValue();
    const at = this.locate(start);
    const node: KdlNode = { name, values: [], properties: [], children: [], at, start, end: this.end };
    for (this.skipSpace(); !NODE_ENDS.has(this.kind); this.skipSpace()) {
      if (this.kind === 'BlockComment') this.skipDisabledEntry();
      else if (this.kind === 'LeftBrace') {
        node.blockStart = this.token.startOffset + 1;
        this.index++;
        node.children = this.nodes(children);
        this.skipToNode();
        this.index++;
      } else if (this.token.startsProperty) {
        const first = this.index;
        const entry = this.entry();
        const [key, value] = parseProperty(this.tokens.slice(first, this.index));
        node.properties.push({ ...entry, name: key, value });
      } else node.values.push({ ...this.entry(), value: values[node.values.length] ?? null });
      node.end = this.end;
    }
    if (this.kind === 'SemiColon') node.semicolon = this.token.startOffset;
    return node;
  }

  /** Passes an argument or a property. */
  private entry(): Omit<KdlValue, 'value'> {
    const { startOffset, startsProperty } = this.token;
    if (startsProperty) {
      this.skipItem();
      this.skipSpace();
      this.index++;
      this.skipSpace();
    }
    const { tokenType, image } = this.skipValue();
    return { at: this.locate(startOffset), written: UNQUOTED.has(tokenType.name) ? image : undefined };
  }

  /** Passes a value and its type annotation, and gives the value's first token. */
  private skipValue(): Token {
    if (this.kind === 'LeftParenthesis') {
      this.skipItem();
      this.skipSpace();
    }
    const first = this.token;
    this.skipItem();
    return first;
  }

  private skipDisabledEntry(): void {
    this.index++;
    this.skipLines();
    this.entry();
  }

  /** Stops at the next node that is not commented out, or at the end of the block. */
  private skipToNode(): void {
    for (this.skipLines(); this.kind === 'BlockComment'; this.skipLines()) {
      do {
        if (this.kind === 'BlockComment') this.skipDisabledEntry();
        else this.entry();
        this.skipSpace();
      } while (!NODE_ENDS.has(this.kind));
    }
  }

  private skipLines(): void {
    for (this.skipSpace(); ['NewLine', 'LineComment', 'SemiColon'].includes(this.kind); this.skipSpace())
      this.index++;
  }

  private skipSpace(): void {
    let continued = false;
    for (;;) {
      const kind = this.kind;
      if (kind === 'EscLine') continued = true;
      else if (continued && kind === 'NewLine') continued = false;
      else if (kind === 'LineComment' ? !continued : kind !== 'WhiteSpace' && kind !== 'OpenMultiLineComment')
        return;
      this.skipItem();
    }
  }

  /** Passes one token, or all up to its partner if it opens something. */
  private skipItem(): void {
    const opener = this.kind;
    const closer = CLOSERS.get(opener);
    this.index++;
    for (let depth = closer ? 1 : 0; depth > 0 && this.index < this.tokens.length; this.index++) {
      if (this.kind === opener) depth++;
      else if (this.kind === closer) depth--;
    }
  }

  private get kind(): string {
    return this.tokens[this.index]?.tokenType.name ?? 'EOF';
  }

  private get token(): MarkedToken {
    return this.tokenAt(this.index);
  }

  /** Just past the last token that was passed. */
  private get end(): number {
    const last = this.tokenAt(this.index - 1);
    return last.startOffset + last.image.length;
  }

  private tokenAt(index: number): MarkedToken {
    const token = this.tokens[index];
    if (!token) throw new Error('The outline is out of step with the KDL parser.');
    return token;
  }
}
