import { printParseErrorCode, visit } from 'jsonc-parser';
import { Refusal } from './refusal.js';
import type { Json, JsonObject } from './types.js';

/** Far above any settings file, and far below the stack's limit. */
const MAX_DEPTH = 500;

export interface JsonDocument {
  /** Undefined if the text holds only space and comments. */
  value: Json | undefined;
  /** Whether the text holds what `value` cannot: a comment, or a key that is given twice. */
  holdsMore: boolean;
}

/**
 * Reads JSON, with comments and trailing commas, so that it can be written back unharmed; JSON.parse rounds long
 * numbers and moves numeric keys to the front. `mapText` may change each string and key. Throws a SyntaxError.
 */
export function readJson(text: string, mapText?: (text: string) => string): JsonDocument {
  const document: JsonDocument = { value: undefined, holdsMore: false };
  const open: (Json[] | JsonObject)[] = [];
  let key = '';
  const add = (value: Json): void => {
    const parent = open.at(-1);
    if (parent === undefined) document.value = value;
    else if (Array.isArray(parent)) parent.push(value);
    else {
      document.holdsMore ||= parent.has(key);
      parent.set(key, value);
    }
  };
  const begin = (members: Json[] | JsonObject): void => {
    add(members);
    if (open.push(members) > MAX_DEPTH)
      throw new Refusal(`The JSON is nested more than ${MAX_DEPTH} levels deep; flatten it.`);
  };
  const end = (): void => void open.pop();
  visit(
    text,
    {
      onObjectBegin: () => begin(new Map()),
      onArrayBegin: () => begin([]),
      onObjectEnd: end,
      onArrayEnd: end,
      onObjectProperty: (name) => void (key = mapText ? mapText(name) : name),
      onLiteralValue: (value: unknown, offset, length) =>
        add(
          mapText && typeof value === 'string'
            ? JSON.stringify(mapText(value))
            : text.slice(offset, offset + length),
        ),
      onComment: () => void (document.holdsMore = true),
      onError: (code, _offset, _length, line, column) => {
        const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
        throw new SyntaxError(`${cause.toLowerCase()} at line ${line + 1}, column ${column + 1}`);
      },
    },
    { allowTrailingComma: true, allowEmptyContent: true },
  );
  return document;
}

/** Whether two values differ in nothing but the order of keys and the spelling of strings. */
export function isSame(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (a instanceof Map && b instanceof Map) {
    for (const [key, value] of b) if (!isSame(a.get(key), value)) return false;
    return a.size === b.size;
  }
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && b.every((value, index) => isSame(a[index], value));
  return typeof a === 'string' && typeof b === 'string' && canonical(a) === canonical(b);
}

/** One text for all the values that `isSame`. */
export function canonical(value: Json): string {
  if (typeof value === 'string') return value.includes('\\') ? JSON.stringify(JSON.parse(value)) : value;
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  const members = [...value].map(([key, member]) => `${JSON.stringify(key)}:${canonical(member)}`);
  return `{${members.sort().join()}}`;
}

/** Laid out as JSON.stringify does. `indent` is that of the line on which the value starts. */
export function formatJson(value: Json, indent = '', step = '  '): string {
  if (typeof value === 'string') return value;
  const inner = indent + step;
  const format = (member: Json): string => formatJson(member, inner, step);
  const [open, close, members] = Array.isArray(value)
    ? ['[', ']', value.map(format)]
    : ['{', '}', [...value].map(([key, member]) => `${JSON.stringify(key)}: ${format(member)}`)];
  return members.length === 0
    ? open + close
    : `${open}\n${inner}${members.join(`,\n${inner}`)}\n${indent}${close}`;
}
