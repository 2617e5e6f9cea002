import { TenureError } from '../../base/errors.js';
import { randomName } from '../../base/files.js';
import type { Nomad } from '../nomad/http.js';
import { readVariable, writeVariable } from '../nomad/variables.js';
import { KEY_PATH } from './names.js';
import { deriveKey, randomKey, unseal } from './seal.js';

/** An agent keeps its key through moves. The next agent of its name has another. */
export interface AgentKey {
  id: string;
  secret: string;
}

/** Only operators can read the cluster's key, from which each agent's is derived. A supervisor is given its own. */
const clusterKeys = new WeakMap<Nomad, Promise<string | undefined>>();

function readClusterKey(nomad: Nomad): Promise<string | undefined> {
  const key = clusterKeys.get(nomad) ?? readVariable(nomad, KEY_PATH).then((found) => found?.Items.key);
  clusterKeys.set(nomad, key);
  key.catch(() => clusterKeys.delete(nomad));
  return key;
}

/** For a writer. The first one makes the cluster's key. */
export async function makeKey(nomad: Nomad, id = randomName()): Promise<AgentKey> {
  if ((await readClusterKey(nomad)) === undefined) {
    await writeVariable(nomad, KEY_PATH, { key: randomKey() }, 0);
    clusterKeys.delete(nomad);
  }
  const parent = await readClusterKey(nomad);
  if (parent === undefined)
    throw new TenureError('io', `The Nomad variable ${KEY_PATH} is damaged; restore it.`);
  return { id, secret: deriveKey(parent, id) };
}

/** Undefined if the key `id` cannot be had, or does not open it. */
export async function openSealed(
  nomad: Nomad,
  id: string,
  sealed: string,
): Promise<{ key: AgentKey; text: string } | undefined> {
  const attempt = async (): ReturnType<typeof openSealed> => {
    const parent = nomad.settings.agentKey === undefined ? await readClusterKey(nomad) : undefined;
    const secret = parent === undefined ? nomad.settings.agentKey : deriveKey(parent, id);
    const text = secret && unseal(secret, sealed);
    return secret && text ? { key: { id, secret }, text } : undefined;
  };
  // The cluster's key may have been made or restored since it was read.
  return (await attempt()) ?? (clusterKeys.delete(nomad) ? attempt() : undefined);
}
