import * as v from 'valibot';
import type { Nomad, Response } from './http.js';

const LISTED = v.object({
  Path: v.string(),
  CreateIndex: v.number(),
  ModifyIndex: v.number(),
  ModifyTime: v.number(),
});
const VARIABLE = v.object({ ...LISTED.entries, Items: v.record(v.string(), v.string()) });

export type Listed = v.InferOutput<typeof LISTED>;
export type Variable = v.InferOutput<typeof VARIABLE>;

/** Nomad's limit for the names and values of one variable's items together. */
export const MAX_VARIABLE_BYTES = 64 * 1024;

const CONFLICT = 409;

function variableIn(nomad: Nomad, response: Response): Variable | undefined {
  // Any web server can say 404. Only Nomad's proves absence.
  return response.status === 404 && response.index !== null ? undefined : nomad.decode(response, VARIABLE);
}

export async function readVariable(nomad: Nomad, path: string): Promise<Variable | undefined> {
  return variableIn(nomad, await nomad.send(`/v1/var/${path}`));
}

/** Returns once the variable may have changed since the index `after`, with the index to pass next. */
export async function awaitVariable(nomad: Nomad, path: string, after: number): Promise<number> {
  const response = await nomad.send(`/v1/var/${path}`, { after });
  variableIn(nomad, response);
  return response.index ?? 0;
}

/** Undefined if the variable is no longer at `index`, which is 0 for one that must not exist. */
export async function writeVariable(
  nomad: Nomad,
  path: string,
  items: Variable['Items'],
  index?: number,
): Promise<Variable | undefined> {
  const query = { cas: index };
  const response = await nomad.send(`/v1/var/${path}`, { method: 'PUT', query, body: { Items: items } });
  return response.status === CONFLICT ? undefined : nomad.decode(response, VARIABLE);
}

/** With `index`, a variable that has changed since stays. */
export async function deleteVariable(nomad: Nomad, path: string, index?: number): Promise<void> {
  const query = { cas: index };
  const response = await nomad.send(`/v1/var/${path}`, { method: 'DELETE', query });
  if (response.status !== CONFLICT) nomad.expectOk(response);
}

/** The variables below `folder`. With `after`, it waits for a change. */
export async function listVariables(
  nomad: Nomad,
  folder: string,
  after?: number,
): Promise<{ listed: Listed[]; index: number }> {
  const response = await nomad.send('/v1/vars', { query: { prefix: `${folder}/` }, after });
  const listed = nomad.decode(response, v.array(LISTED));
  // To a token without the right, Nomad lists nothing and gives no error. A read does fail.
  if (listed.length === 0) await readVariable(nomad, `${folder}/-`);
  return { listed, index: response.index ?? 0 };
}
