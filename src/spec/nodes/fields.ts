import { formatSize, parseDuration, parseSize } from '../../base/units.js';
import type { KdlNode, KdlValue } from '../kdl/tree.js';
import { nameProblem } from '../names.js';
import { excerpt } from '../quote.js';
import type { IssueCode, Located, Position } from '../types.js';

/** Gives up on one node. The block that holds it records the error and goes on with the next. */
export class FieldError extends Error {
  constructor(
    readonly at: Position,
    message: string,
    readonly code: IssueCode = 'parse-error',
  ) {
    super(message);
  }
}

export interface NodeShape {
  /** A correct use of the node, to show in messages. */
  example: string;
  /** The least and the most values; none by default. */
  values?: [least: number, most: number];
  properties?: readonly string[] | 'any';
  block?: true;
}

/** Refuses whatever a node holds beyond its shape, and gives its properties by name. */
export function checkShape(node: KdlNode, shape: NodeShape): Map<string, KdlValue> {
  const { example, values: [least, most] = [0, 0], properties: allowed = [] } = shape;
  const refuse = (at: Position, cause: string): FieldError =>
    new FieldError(at, `${excerpt(node.name)} ${cause}; write ${example}.`);
  const properties = new Map<string, KdlValue>();
  for (const property of node.properties) {
    if (allowed !== 'any' && !allowed.includes(property.name))
      throw refuse(property.at, `takes no property ${excerpt(property.name)}`);
    if (properties.has(property.name))
      throw new FieldError(property.at, `The property ${excerpt(property.name)} is given twice; keep one.`);
    properties.set(property.name, property);
  }
  const extra = node.values[most];
  if (extra) throw refuse(extra.at, most === 0 ? 'takes no value' : 'has too many values');
  if (node.values.length < least)
    throw refuse(node.at, least === 1 ? 'needs a value' : `needs ${least} values`);
  if (!shape.block && node.children[0]) throw refuse(node.children[0].at, 'takes no block');
  return properties;
}

/** The one value of a node that holds nothing else. `sample` is a correct value, for messages. */
export function onlyValue(node: KdlNode, sample: string): KdlValue {
  checkShape(node, { example: `${node.name} ${sample}`, values: [1, 1] });
  return node.values[0] as KdlValue;
}

export function asText({ value, written, at }: KdlValue, what: string): string {
  if (typeof value !== 'string')
    throw new FieldError(at, `${what} must be a string; write ${excerpt(written?.replace('#', '') ?? '')}.`);
  // The system would cut an argument, a path or a variable short at it.
  if (value.includes('\0')) throw new FieldError(at, `${what} may not contain a NUL character; remove it.`);
  return value;
}

export function asFilledText(entry: KdlValue, what: string): string {
  const text = asText(entry, what);
  if (text.trim() === '') throw new FieldError(entry.at, `${what} is empty; give it a value.`);
  return text;
}

/** A name that will be part of a path. */
export function asName(entry: KdlValue, what: string): Located {
  const text = asText(entry, what);
  const problem = nameProblem(text);
  if (problem) throw new FieldError(entry.at, `${what} ${excerpt(text)} ${problem}; choose another.`);
  return { text, at: entry.at };
}

export function asChoice<const Choice extends string>(
  entry: KdlValue,
  what: string,
  choices: Choice[],
): Choice {
  const choice = choices.find((candidate) => candidate === entry.value);
  if (choice !== undefined) return choice;
  throw wrongValue(entry, what, choices.map(excerpt).join(' or '));
}

function wrongValue({ value, written, at }: KdlValue, what: string, wanted: string): FieldError {
  const shown = typeof value === 'string' ? excerpt(value) : (written ?? '').slice(0, 60);
  return new FieldError(at, `${what} cannot be ${shown}; write ${wanted}.`);
}

export function readText(node: KdlNode): string {
  return asText(onlyValue(node, '"..."'), node.name);
}

export function readLocated(node: KdlNode): Located {
  const entry = onlyValue(node, '"..."');
  return { text: asFilledText(entry, node.name), at: entry.at };
}

export function readName(node: KdlNode): Located {
  return asName(onlyValue(node, '"name"'), `The ${node.name}`);
}

export function readChoice<const Choice extends string>(node: KdlNode, choices: Choice[]): Choice {
  return asChoice(onlyValue(node, `"${choices[0]}"`), node.name, choices);
}

export function readFlag(node: KdlNode): boolean {
  const entry = onlyValue(node, '#true');
  if (typeof entry.value === 'boolean') return entry.value;
  throw wrongValue(entry, node.name, '#true or #false');
}

export function readCount(node: KdlNode): number {
  return readQuantity(node, '3', 'a whole number, such as 3', (value) =>
    typeof value === 'number' ? value : undefined,
  );
}

export function readDurationMs(node: KdlNode): number {
  return readQuantity(node, '"10s"', 'seconds, or a duration such as "500ms", "10s" or "2m"', (value) =>
    typeof value === 'number' ? Math.round(value * 1000) : parseDuration(value),
  );
}

/** It may have a fraction. */
export function readNumber(node: KdlNode, sample: number, [least, most]: [number, number]): number {
  const entry = onlyValue(node, String(sample));
  if (typeof entry.value === 'number' && entry.value >= least && entry.value <= most)
    return Math.abs(entry.value);
  throw wrongValue(entry, node.name, `a number from ${least} to ${most}, such as ${sample}`);
}

export function readSize(node: KdlNode, sample: string, leastBytes: number): number {
  const least = formatSize(leastBytes).replace('.0', '');
  return readQuantity(node, sample, `a size of at least ${least}, such as ${sample}`, (value) => {
    const bytes = typeof value === 'number' ? value : parseSize(value);
    return bytes !== undefined && bytes >= leastBytes ? bytes : undefined;
  });
}

function readQuantity(
  node: KdlNode,
  sample: string,
  wanted: string,
  convert: (value: string | number) => number | undefined,
): number {
  const entry = onlyValue(node, sample);
  const { value } = entry;
  const readable = typeof value === 'string' || (typeof value === 'number' && value >= 0);
  const quantity = readable ? convert(value) : undefined;
  // Past the safe range kdljs has already rounded the number. Math.abs drops the sign of -0, as JSON would.
  if (quantity !== undefined && Number.isSafeInteger(quantity)) return Math.abs(quantity);
  throw wrongValue(entry, node.name, wanted);
}
