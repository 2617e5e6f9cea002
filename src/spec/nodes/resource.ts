import type { KdlNode, KdlValue } from '../kdl/tree.js';
import { excerpt } from '../quote.js';
import type { Resource } from '../types.js';
import { asFilledText, checkShape, FieldError } from './fields.js';

const EXAMPLE = 'resource "name" _tag="kind" uri="scheme:..."';
const ABSOLUTE_URI = /^[A-Za-z][A-Za-z0-9+.-]*:[^\s\p{Cc}]+$/u;

export function readResource(node: KdlNode): Resource {
  const properties = checkShape(node, {
    example: EXAMPLE,
    values: [1, 1],
    properties: ['_tag', 'uri', 'relation', 'reason'],
  });
  const optional = (name: string): string | null => {
    const entry = properties.get(name);
    return entry ? asFilledText(entry, name) : null;
  };
  const required = (name: string): string => {
    const text = optional(name);
    if (text === null) throw new FieldError(node.at, `This resource has no ${name}; write ${EXAMPLE}.`);
    return text;
  };
  const name = asFilledText(node.values[0] as KdlValue, 'The resource name');
  const tag = required('_tag');
  const uri = required('uri');
  if (!ABSOLUTE_URI.test(uri)) {
    const fix = 'start it with a scheme such as https:, and write spaces as %20';
    throw new FieldError(properties.get('uri')?.at ?? node.at, `${excerpt(uri)} is no absolute URI; ${fix}.`);
  }
  return { name, tag, uri, relation: optional('relation'), reason: optional('reason') };
}
