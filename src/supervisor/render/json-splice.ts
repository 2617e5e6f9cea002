import { applyEdits, createScanner, type Edit, type Node, parseTree, visit } from 'jsonc-parser';
import { formatJson, isSame } from './json.js';
import type { Json, JsonObject } from './types.js';

/* The library's own `modify` drops the comments around what it removes, and respells numbers. */

const endOf = ({ offset, length }: Node): number => offset + length;

/** Changes `text`, which reads as `before`, to read as `after`. Every comment and all the other layout stay. */
export function spliceJson(text: string, before: Json | undefined, after: Json, ending: string): string {
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (!root || before === undefined)
    return `${text}${`${/[\r\n]$/.test(text) ? '' : '\n'}${formatJson(after)}\n`.replaceAll('\n', ending)}`;
  const splicer = new Splicer(text, root, ending);
  splicer.change(root, before, after);
  return applyEdits(text, splicer.edits);
}

class Splicer {
  readonly edits: Edit[] = [];
  /** One level of the file's own indentation. */
  private readonly step: string;

  constructor(
    private readonly text: string,
    root: Node,
    private readonly ending: string,
  ) {
    this.step = this.indentAt(root.children?.[0]?.offset ?? root.offset) || '  ';
  }

  change(node: Node, before: Json, after: Json): void {
    if (before === after) return;
    if (before instanceof Map && after instanceof Map) return this.changeObject(node, before, after);
    if (Array.isArray(before) && Array.isArray(after)) return this.changeArray(node, before, after);
    const value = formatJson(after, this.indentAt(node.offset), this.step);
    this.put(node.offset, endOf(node), this.commentsIn(node) + value);
  }

  private changeObject(node: Node, before: JsonObject, after: JsonObject): void {
    // Of a key that is given twice, the last one counts.
    const members = new Map(node.children?.map(({ children = [] }) => [children[0]?.value, children[1]]));
    const added: [string, Json][] = [];
    for (const [key, value] of after) {
      const [member, old] = [members.get(key), before.get(key)];
      if (member && old !== undefined) this.change(member, old, value);
      else added.push([`${JSON.stringify(key)}: `, value]);
    }
    if (added.length > 0) this.changeMembers(node, node.children ?? [], added);
  }

  private changeArray(node: Node, before: Json[], after: Json[]): void {
    const kept: Node[] = [];
    for (const [index, child] of (node.children ?? []).entries())
      if (isSame(before[index], after[kept.length])) kept.push(child);
    const added = after.slice(kept.length).map((value): [string, Json] => ['', value]);
    this.changeMembers(node, kept, added);
  }

  /** Removes the children that are not `kept`, and puts the `added` values, each after its label, at the end. */
  private changeMembers(node: Node, kept: Node[], added: [label: string, value: Json][]): void {
    const { children = [] } = node;
    const last = children.at(-1);
    const endsInComma = last !== undefined && this.commaAfter(last) !== undefined;
    const keptOnes = new Set(kept);
    for (const child of children) {
      const isKept = keptOnes.has(child);
      const needsComma = isKept && (child !== kept.at(-1) || added.length > 0 || endsInComma);
      const comma = this.commaAfter(child);
      if (!isKept) this.remove(child);
      if (comma !== undefined && !needsComma) this.put(comma, comma + 1, '');
      if (comma === undefined && needsComma) this.put(endOf(child), endOf(child), ',');
    }
    if (added.length === 0) return;

    const inside = this.text.slice(node.offset, endOf(node) - 1);
    const at = node.offset + inside.trimEnd().length;
    const isInline = last !== undefined && !/[\r\n]/.test(inside);
    const outer = this.indentAt(node.offset);
    const indent = last && this.startsLine(last) ? this.indentAt(last.offset) : outer + this.step;
    const members = added.map(
      ([label, value]) => `\n${indent}${label}${formatJson(value, indent, this.step)}`,
    );
    const lines = members.join(',') + (endsInComma ? ',' : '');
    if (isInline) return this.put(at, at, lines.replace(/\n[ \t]*/g, ' ').slice(kept.length > 0 ? 0 : 1));
    const closesOnItsOwnLine = /[\r\n]/.test(inside.slice(at - node.offset));
    this.put(at, at, closesOnItsOwnLine ? lines : `${lines}\n${outer}`);
  }

  private remove(child: Node): void {
    const comments = this.commentsIn(child);
    const isAlone = this.startsLine(child) && /^,?[ \t]*[\r\n]/.test(this.text.slice(endOf(child)));
    const space = comments === '' && isAlone ? /(\r\n?|\n)[ \t]*$/ : /(?<=,) $/;
    const lead = space.exec(this.text.slice(Math.max(0, this.lineStart(child.offset) - 2), child.offset));
    this.put(child.offset - (lead?.[0].length ?? 0), endOf(child), comments);
  }

  private put(start: number, end: number, content: string): void {
    this.edits.push({ offset: start, length: end - start, content: content.replace(/\r?\n/g, this.ending) });
  }

  private commaAfter(node: Node): number | undefined {
    const scanner = createScanner(this.text, true);
    scanner.setPosition(endOf(node));
    scanner.scan();
    return this.text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
  }

  /** The comments inside a value, each followed by a new line, to stand in its place. */
  private commentsIn(node: Node): string {
    const source = this.text.slice(node.offset, endOf(node));
    const indent = this.indentAt(node.offset);
    let comments = '';
    visit(source, {
      onComment(offset, length) {
        comments += `${source.slice(offset, offset + length)}\n${indent}`;
      },
    });
    return comments;
  }

  private lineStart(offset: number): number {
    return this.text.lastIndexOf(this.ending.slice(-1), offset - 1) + 1;
  }

  private indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.lineStart(offset), offset))?.[0] ?? '';
  }

  private startsLine({ offset }: Node): boolean {
    return this.lineStart(offset) + this.indentAt(offset).length === offset;
  }
}
