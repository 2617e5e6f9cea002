import * as v from 'valibot';
import { TenureError } from '../../base/errors.js';
import { type Field, field, type Fields, text, type Values } from './fields.js';
import type { Operation } from './operation.js';

/** Every operation takes these. They go into its context. */
export const CONTEXT_FIELDS = {
  catalog: text('DIR', 'The catalog (default: $CATALOG, else ~/.local/state/tenure/default/catalog)'),
  host: text('NAME', 'The host (default: $TENURE_HOST, else the short hostname)'),
  cluster: field(
    v.union([v.boolean(), v.record(v.string(), v.optional(v.string()))]),
    'true, false, or an object of variables such as NOMAD_ADDR',
    'Act on the Nomad cluster at $NOMAD_ADDR, not on a catalog (or TENURE_CLUSTER=1)',
  ),
  // Null means none, as it does to `fetch`.
  signal: field(
    v.nullable(v.instance(AbortSignal)),
    'an AbortSignal',
    'Ends a wait early, with the error code aborted',
    { flag: null },
  ),
};

/** The one object that a caller passes: the input, the listeners and what makes the context. */
export type Options<Input = Fields, Events = Fields> = Values<Input & Events & typeof CONTEXT_FIELDS>;

/** What the caller calls a field: the command line says `--timeout` for `timeoutMs`. */
export type Label = (key: string) => string;

/** Throws `usage` unless the operation knows every option, and each has a value that it takes. */
export function checkOptions(
  operation: Operation,
  options: unknown,
  label: Label,
): asserts options is Options {
  if (typeof options !== 'object' || options === null || Array.isArray(options))
    throw new TenureError('usage', `The options must be an object, not ${show(options)}.`);
  const given = options as Record<string, unknown>;
  const fields: Fields = { ...operation.input, ...operation.events, ...CONTEXT_FIELDS };
  const stranger = Object.keys(given).find((key) => given[key] !== undefined && !Object.hasOwn(fields, key));
  if (stranger !== undefined)
    throw new TenureError(
      'usage',
      `There is no option ${JSON.stringify(stranger)}. The options are ${Object.keys(fields).join(', ')}.`,
    );
  for (const [key, one] of Object.entries(fields)) checkValue(one, given[key], key, label);
  for (const keys of operation.exclusive ?? []) refuseTogether(given, keys, label);
}

function checkValue(
  { schema, expected, isRequired }: Field,
  value: unknown,
  key: string,
  label: Label,
): void {
  if (value === undefined && isRequired) throw new TenureError('usage', `${label(key)} is required.`);
  if (value !== undefined && !v.is(schema, value))
    throw new TenureError('usage', `${label(key)} takes ${expected}, not ${show(value)}.`);
}

function refuseTogether(given: Record<string, unknown>, keys: readonly string[], label: Label): void {
  const together = keys.filter((key) => given[key] !== undefined && given[key] !== false);
  if (together.length > 1)
    throw new TenureError('usage', `${together.map(label).join(' and ')} cannot be used together.`);
}

/** An object's contents are left out, since `cluster` may hold a token. */
function show(value: unknown): string {
  if (Array.isArray(value)) return `[${value.slice(0, 10).map(showOne).join(', ')}]`;
  return showOne(value);
}

function showOne(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.slice(0, 100));
  if (typeof value === 'function') return 'a function';
  return typeof value === 'object' && value !== null ? 'an object' : String(value);
}
