import fs from 'node:fs';
import Ajv from 'ajv';
import { expect } from 'vitest';

const ajv = new Ajv({ strict: false, allErrors: true, code: { optimize: false } });
const validators = new Map();

export function readSchema(name) {
  return JSON.parse(fs.readFileSync(new URL(`../../dist/schemas/${name}.json`, import.meta.url), 'utf8'));
}

/** The shipped schemas allow new fields. Closing them here also catches a field that no type declares. */
function closed(node) {
  if (typeof node !== 'object' || node === null) return node;
  if (Array.isArray(node)) return node.map(closed);
  const copy = Object.fromEntries(Object.entries(node).map(([key, value]) => [key, closed(value)]));
  const isOpenByDesign = node.properties?.status?.const === 'error' || 'additionalProperties' in node;
  return node.type === 'object' && node.properties && !isOpenByDesign
    ? { ...copy, additionalProperties: false }
    : copy;
}

export function checkAgainstSchema(document, { name = document.schema } = {}) {
  if (!validators.has(name)) validators.set(name, ajv.compile(closed(readSchema(name))));
  const validate = validators.get(name);
  expect(validate(document) ? [] : validate.errors, JSON.stringify(document)).toEqual([]);
}
