import { Refusal } from './refusal.js';
import type { Json, JsonObject } from './types.js';

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s{}[\],:"]+/g;
/** Far above any settings file, and far below the stack's limit. */
const MAX_DEPTH = 500;

/**
 * Reads JSON so that it can be written back unharmed; JSON.parse rounds long numbers and moves numeric
 * keys to the front. `mapText` may change each string and key. Throws a SyntaxError for bad JSON.
 */
export function readJson(text: string, mapText?: (text: string) => string): Json {
  JSON.parse(text);
  const tokens = text.match(TOKEN) ?? [];
  let index = 0;
  const readText = (token: string): string => {
    const value = JSON.parse(token) as string;
    return mapText ? mapText(value) : value;
  };
  const readValue = (depth: number): Json => {
    const token = tokens[index++] ?? '';
    if (token !== '{' && token !== '[')
      return mapText && token[0] === '"' ? JSON.stringify(readText(token)) : token;
    if (depth > MAX_DEPTH)
      throw new Refusal(`The JSON is nested more than ${MAX_DEPTH} levels deep; flatten it.`);
    const members: Json[] | JsonObject = token === '[' ? [] : new Map<string, Json>();
    while (tokens[index] !== ']' && tokens[index] !== '}') {
      if (Array.isArray(members)) members.push(readValue(depth + 1));
      else members.set(readText(tokens[index++] ?? ''), readValue(depth + 1));
    }
    index++;
    return members;
  };
  return readValue(1);
}

/** Objects merge deeply; anything else in `patch` replaces. Gives `base` itself if nothing would change. */
export function mergeJson(base: Json | undefined, patch: Json): Json {
  if (!(base instanceof Map && patch instanceof Map))
    return base !== undefined && isSame(base, patch) ? base : patch;
  const merged = [...patch].map(([key, value]) => [key, mergeJson(base.get(key), value)] as const);
  return merged.every(([key, value]) => value === base.get(key)) ? base : new Map([...base, ...merged]);
}

function isSame(a: Json | undefined, b: Json): boolean {
  if (a instanceof Map && b instanceof Map)
    return a.size === b.size && [...b].every(([key, value]) => isSame(a.get(key), value));
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && b.every((value, index) => isSame(a[index], value));
  if (typeof a !== 'string' || typeof b !== 'string') return false;
  return a === b || (a[0] === '"' && JSON.parse(a) === JSON.parse(b));
}

/** Laid out as JSON.stringify does with two spaces. */
export function formatJson(value: Json, indent = ''): string {
  if (typeof value === 'string') return value;
  const inner = `${indent}  `;
  const [open, close, members] = Array.isArray(value)
    ? ['[', ']', value.map((member) => formatJson(member, inner))]
    : ['{', '}', [...value].map(([key, member]) => `${JSON.stringify(key)}: ${formatJson(member, inner)}`)];
  return members.length === 0
    ? open + close
    : `${open}\n${inner}${members.join(`,\n${inner}`)}\n${indent}${close}`;
}
