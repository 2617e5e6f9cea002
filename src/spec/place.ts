import { SPEC_FILE_NAME } from './defaults.js';
import { nameProblem } from './names.js';
import type { Place, ResolvedNode } from './types.js';

export type AgentId = NonNullable<ResolvedNode['id']>;

export function agentId(host: string, identity: string): AgentId {
  return { busId: `${host}.${identity}`, host, identity };
}

/** The names that a file's path offers. The catalog's root is not in that path, so it offers none. */
export function namesInPath({ relativePath }: Place): { identity?: string; host?: string } {
  if (relativePath === null) return {};
  const parts = relativePath.split('/');
  const file = parts.pop();
  const identity = file === SPEC_FILE_NAME ? parts.pop() : file?.replace(/\.kdl$/, '');
  const host = parts.pop();
  return { identity, host: host === 'agents' ? undefined : host };
}

/** The id that a file's place alone implies, for files that do not parse. */
export function impliedId(place: Place): AgentId | null {
  const { identity, host = place.askingHost } = namesInPath(place);
  if (identity === undefined || nameProblem(identity) || nameProblem(host)) return null;
  return agentId(host, identity);
}
