import { join } from 'node:path';
import { TenureError } from '../../base/errors.js';
import { shellCommand } from '../../base/text.js';
import { REPHRASE, type Site } from '../../catalog/paths.js';
import { stateHome } from '../../catalog/site.js';
import '../../operations/table.js';
import { ENTRIES } from '../../operations/table/entry.js';
import type { NodeName } from '../store/entry.js';
import { clusterCommand } from '../store/lookup.js';
import { jobId, parseJobId } from '../store/names.js';

/** One incarnation of an agent, which has a catalog of its own on its node. */
export interface Seat {
  busId: string;
  host: string;
  incarnation: string;
}

/** What Nomad has told this process about its task. */
export interface Self extends Omit<Seat, 'host'> {
  node: NodeName;
  namespace: string;
  secretsFolder: string;
  /** Empty in a job whose variable is not sealed yet. */
  agentKey: string;
  /** The commands that work with `--cluster`. */
  clusterCommands: Set<string>;
}

// The client passes on its own environment, with any token that its starter had.
const NOT_FOR_AGENTS = /^(NOMAD_.*|CONSUL_(HTTP_)?TOKEN|VAULT_TOKEN|TENURE_(CLUSTER|AGENT_KEY))$/;

/** Also takes Nomad's variables out of this process, since tasks would inherit them. */
export async function takeSelf(): Promise<Self> {
  const {
    NOMAD_JOB_ID = '',
    NOMAD_NAMESPACE,
    NOMAD_SECRETS_DIR,
    TENURE_AGENT_KEY: agentKey = '',
    TENURE_FORMER_JOB,
    TENURE_NODE_ID,
    TENURE_NODE_NAME,
  } = process.env;
  const job = parseJobId(TENURE_FORMER_JOB ?? NOMAD_JOB_ID);
  if (!job || !NOMAD_NAMESPACE || !NOMAD_SECRETS_DIR || !TENURE_NODE_ID || !TENURE_NODE_NAME)
    throw new TenureError(
      'usage',
      'Only the Nomad job of an agent runs this. See: tenure --cluster agent publish',
    );
  for (const name of Object.keys(process.env)) if (NOT_FOR_AGENTS.test(name)) delete process.env[name];
  const node = { id: TENURE_NODE_ID, name: TENURE_NODE_NAME };
  return {
    ...job,
    node,
    namespace: NOMAD_NAMESPACE,
    secretsFolder: NOMAD_SECRETS_DIR,
    agentKey,
    clusterCommands: await listClusterCommands(),
  };
}

async function listClusterCommands(): Promise<Set<string>> {
  const names = new Set<string>();
  for (const [name, load] of ENTRIES) {
    const { onCluster } = await load();
    if (onCluster !== 'local-only' && onCluster !== 'no-site') names.add(name);
  }
  return names;
}

/** Outside the allocation, whose folder goes with it. */
export function catalogsFolder(): string {
  return join(stateHome(), 'tenure/cluster');
}

/** Two clients may share a home. */
export function siteOf({ node, clusterCommands }: Self, { busId, host, incarnation }: Seat): Site {
  const job = jobId(busId, incarnation);
  // Whoever reads a message is not on this node.
  const rephrase = (words: string[], local: string): string => {
    const [first = '', second] = words;
    if (clusterCommands.has(first) || clusterCommands.has(`${first} ${second}`))
      return clusterCommand(...words);
    if (first === 'start') return clusterCommand('agent', 'resume', busId);
    if (first === 'tasks') return clusterCommand('agent', 'show', busId);
    return `${shellCommand('nomad', 'alloc', 'exec', '-job', job)} ${local}`;
  };
  return { catalog: join(catalogsFolder(), node.id, job), host, [REPHRASE]: rephrase };
}
