import type { KdlNode, KdlValue } from '../kdl/tree.js';
import { excerpt } from '../quote.js';
import { destinationProblem, jsonPatchProblem, lineProblem } from '../render-operands.js';
import type { Position, RenderDirective } from '../types.js';
import type { Vocabulary } from './block.js';
import { asChoice, asFilledText, asText, checkShape, FieldError, onlyValue } from './fields.js';

const READERS: Record<RenderDirective['kind'], (node: KdlNode) => RenderDirective> = {
  copy(node) {
    const [source, destination] = twoValues(node, 'copy "source" "destination"');
    return { kind: 'copy', source: asFilledText(source, 'The source'), ...writesTo(destination, node) };
  },
  file(node) {
    const [destination, content] = destinationAndContent(node, 'file "destination" "text"');
    return { kind: 'file', ...writesTo(destination, node), text: asText(content, 'The text') };
  },
  'json-upsert'(node) {
    const example = 'json-upsert "destination" #"{"a": 1}"# arrays="merge"';
    const [destination, content] = destinationAndContent(node, example, ['arrays']);
    const arrays = node.properties.find(({ name }) => name === 'arrays');
    return {
      kind: 'json-upsert',
      ...writesTo(destination, node),
      json: checked(content, 'The JSON', jsonPatchProblem),
      ...(arrays && { arrays: asChoice(arrays, 'arrays', ['merge', 'replace']) }),
    };
  },
  'ensure-line'(node) {
    const [destination, line] = twoValues(node, 'ensure-line "destination" "line"');
    return {
      kind: 'ensure-line',
      ...writesTo(destination, node),
      line: checked(line, 'The line', lineProblem),
    };
  },
  'git-exclude'(node) {
    checkShape(node, { example: 'git-exclude "path"', values: [1, Infinity] });
    for (const entry of node.values) asFilledText(entry, 'The path');
    const paths = node.values.map((entry) => checked(entry, 'The path', lineProblem));
    return { kind: 'git-exclude', paths, at: node.at };
  },
};

export const RENDER_NODES: Vocabulary<RenderDirective[]> = {
  where: 'in render',
  readers: Object.fromEntries(
    Object.entries(READERS).map(([name, read]) => [name, (node, directives) => directives.push(read(node))]),
  ),
  repeatable: Object.keys(READERS),
};

function twoValues(node: KdlNode, example: string, properties: string[] = []): [KdlValue, KdlValue] {
  checkShape(node, { example, values: [2, 2], properties });
  return node.values as [KdlValue, KdlValue];
}

function destinationAndContent(
  node: KdlNode,
  example: string,
  properties: string[] = [],
): [KdlValue, KdlValue] {
  const [content, second] = node.children;
  if (!content) return twoValues(node, example, properties);
  const longForm = `${node.name} "destination" { content "..." }`;
  const extra = content.name === 'content' ? second : content;
  if (extra)
    throw new FieldError(extra.at, `This block holds one content node and no more; write ${longForm}.`);
  checkShape(node, { example: longForm, values: [1, 1], properties, block: true });
  return [node.values[0] as KdlValue, onlyValue(content, '"..."')];
}

/** Render checks again after expansion; this much can be refused before a spec is published. */
function writesTo(entry: KdlValue, { at }: KdlNode): { destination: string; at: Position } {
  const what = `The destination ${excerpt(asFilledText(entry, 'The destination'))}`;
  return { destination: checked(entry, what, destinationProblem), at };
}

function checked(entry: KdlValue, what: string, findProblem: (text: string) => string | undefined): string {
  const text = asText(entry, what);
  const problem = findProblem(text);
  if (problem) throw new FieldError(entry.at, `${what} ${problem}.`, 'render-error');
  return text;
}
