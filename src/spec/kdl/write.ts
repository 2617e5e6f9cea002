import { kdlString } from '../quote.js';
import type { Position } from '../types.js';
import type { KdlNode, KdlValue } from './tree.js';

/** The place of what no file holds. */
export const NOWHERE: Position = { line: 0, column: 0 };

export function kdlNode(
  name: string,
  values: readonly (string | boolean)[],
  properties: Record<string, string> = {},
  children: KdlNode[] = [],
): KdlNode {
  return {
    name,
    values: values.map((value) => ({ value, at: NOWHERE })),
    properties: Object.entries(properties).map(([key, value]) => ({ name: key, value, at: NOWHERE })),
    children,
    at: NOWHERE,
    start: 0,
    end: 0,
  };
}

/** One node a line. Comments are lost. */
export function writeKdl({ name, values, properties, children }: KdlNode, indent = ''): string {
  const entries = properties.map((property) => `${writeName(property.name)}=${writeValue(property)}`);
  const line = indent + [writeName(name), ...values.map(writeValue), ...entries].join(' ');
  if (children.length === 0) return `${line}\n`;
  return `${line} {\n${children.map((child) => writeKdl(child, `${indent}  `)).join('')}${indent}}\n`;
}

function writeName(name: string): string {
  return /^(?!(true|false|null|inf|nan)$)[A-Za-z_][\w-]*$/.test(name) ? name : kdlString(name);
}

function writeValue({ value, written }: KdlValue): string {
  return typeof value === 'string' ? kdlString(value) : (written ?? `#${value}`);
}
