import type { KdlNode, KdlValue } from '../kdl/tree.js';
import { excerpt } from '../quote.js';
import { destinationProblem, jsonPatchProblem, lineProblem } from '../render-operands.js';
import type { RenderDirective } from '../types.js';
import type { Vocabulary } from './block.js';
import { asFilledText, asText, checkShape, FieldError, onlyValue } from './fields.js';

const readers: Vocabulary<RenderDirective[]>['readers'] = {
  copy(node, directives) {
    const [source, destination] = twoValues(node, 'copy "source" "destination"');
    const operands = { source: asFilledText(source, 'The source'), destination: asDestination(destination) };
    directives.push({ kind: 'copy', ...operands, at: node.at });
  },
  file(node, directives) {
    const [destination, content] = destinationAndContent(node, 'file "destination" "text"');
    const operands = { destination: asDestination(destination), text: asText(content, 'The text') };
    directives.push({ kind: 'file', ...operands, at: node.at });
  },
  'json-upsert'(node, directives) {
    const [destination, content] = destinationAndContent(node, 'json-upsert "destination" #"{"a": 1}"#');
    const operands = {
      destination: asDestination(destination),
      json: checked(content, 'The JSON', jsonPatchProblem),
    };
    directives.push({ kind: 'json-upsert', ...operands, at: node.at });
  },
  'ensure-line'(node, directives) {
    const [destination, line] = twoValues(node, 'ensure-line "destination" "line"');
    const operands = {
      destination: asDestination(destination),
      line: checked(line, 'The line', lineProblem),
    };
    directives.push({ kind: 'ensure-line', ...operands, at: node.at });
  },
  'git-exclude'(node, directives) {
    checkShape(node, { example: 'git-exclude "path"', values: [1, Infinity] });
    for (const entry of node.values) asFilledText(entry, 'The path');
    const paths = node.values.map((entry) => checked(entry, 'The path', lineProblem));
    directives.push({ kind: 'git-exclude', paths, at: node.at });
  },
};

export const RENDER_NODES: Vocabulary<RenderDirective[]> = {
  where: 'in render',
  readers,
  repeatable: Object.keys(readers),
};

function twoValues(node: KdlNode, example: string): [KdlValue, KdlValue] {
  checkShape(node, { example, values: [2, 2] });
  return node.values as [KdlValue, KdlValue];
}

function destinationAndContent(node: KdlNode, example: string): [KdlValue, KdlValue] {
  const [content, second] = node.children;
  if (!content) return twoValues(node, example);
  const longForm = `${node.name} "destination" { content "..." }`;
  const extra = content.name === 'content' ? second : content;
  if (extra)
    throw new FieldError(extra.at, `This block holds one content node and no more; write ${longForm}.`);
  checkShape(node, { example: longForm, values: [1, 1], block: true });
  return [node.values[0] as KdlValue, onlyValue(content, '"..."')];
}

/** Render checks again after expansion; this much can be refused before a spec is published. */
function asDestination(entry: KdlValue): string {
  return checked(
    entry,
    `The destination ${excerpt(asFilledText(entry, 'The destination'))}`,
    destinationProblem,
  );
}

function checked(entry: KdlValue, what: string, findProblem: (text: string) => string | undefined): string {
  const text = asText(entry, what);
  const problem = findProblem(text);
  if (problem) throw new FieldError(entry.at, `${what} ${problem}.`, 'render-error');
  return text;
}
