import type { Limits } from '../../spec/types.js';
import type { Nomad } from '../nomad/http.js';
import { type Job, listNodes } from '../nomad/scheduler.js';
import { OLDEST_NOMAD } from '../nomad/version.js';
import type { NodeName } from '../store/entry.js';
import type { AgentKey } from '../store/keys.js';
import { publicKeyOf } from '../store/seal.js';

export const TASK_NAME = 'tenure';
export const NODE_COMMAND = ['tenure', 'cluster-node'];

/** How a supervisor says why it cannot serve. Nomad reports these without the right to read logs. */
export const EXITS = { wrongNode: 75, otherHome: 76, denied: 77, otherVersion: 78 };

// The supervisor, a keeper and Nomad's two helpers, on top of the limits.
const OWN_MEGABYTES = 128;
const USUAL_MEGABYTES = 512;
const USUAL_MEGAHERTZ = 100;
const MEGAHERTZ_OF_UNKNOWN_CORE = 2000;
const SECOND = 1e9;
const YEAR = 365 * 24 * 3600 * SECOND;
const VISIT_SECONDS = 120;

const NODE_VARIABLES = { TENURE_NODE_ID: '${node.unique.id}', TENURE_NODE_NAME: '${node.unique.name}' };
const NEW_ENOUGH = { LTarget: '${attr.nomad.version}', Operand: 'semver', RTarget: `>= ${OLDEST_NOMAD}` };

/** All that a job depends on. No text of a spec is among it, so Nomad interpolates none. */
export interface Wants {
  id: string;
  limits: Limits;
  node: NodeName | null;
  key: AgentKey;
}

function metaOf({ limits, key }: Wants): Record<string, string> {
  return {
    tenure_limits: `${limits.memoryBytes ?? 0}/${limits.cpu ?? 0}`,
    tenure_key_id: key.id,
    tenure_public_key: publicKeyOf(key.secret),
  };
}

/** A list of jobs has no constraints. In the meta, the node would make Nomad replace the supervisor when it is pinned. */
function nameOf({ id, node }: Wants): string {
  return node ? `${id}@${node.id}` : id;
}

export function isAsWanted(job: Job, wants: Wants): boolean {
  const hasMeta = Object.entries(metaOf(wants)).every(([name, value]) => job.Meta?.[name] === value);
  return !job.Stop && job.Name === nameOf(wants) && hasMeta;
}

export function keyIdOf(job: Job): string | undefined {
  return job.Meta?.tenure_key_id;
}

export function pinnedNodeOf(job: Job): string | undefined {
  return job.Name.split('@')[1];
}

/** Nomad counts in MHz. A core is taken to be as fast as the fastest, so that no node is overbooked. */
async function megahertzOf(nomad: Nomad, cores: number | undefined): Promise<number> {
  if (cores === undefined) return USUAL_MEGAHERTZ;
  const speeds = (await listNodes(nomad)).flatMap(({ NodeResources: resources }) =>
    resources?.Cpu.TotalCpuCores ? resources.Cpu.CpuShares / resources.Cpu.TotalCpuCores : [],
  );
  return Math.max(
    1,
    Math.floor(cores * (speeds.length > 0 ? Math.max(...speeds) : MEGAHERTZ_OF_UNKNOWN_CORE)),
  );
}

export async function defineJob(nomad: Nomad, wants: Wants): Promise<object> {
  const { id, limits, node, key } = wants;
  const [command, ...args] = [...NODE_COMMAND, 'supervise'];
  const megabytes = limits.memoryBytes
    ? Math.ceil(limits.memoryBytes / 2 ** 20)
    : USUAL_MEGABYTES - OWN_MEGABYTES;
  const task = {
    Name: TASK_NAME,
    Driver: 'raw_exec',
    Config: { command, args },
    Env: { ...NODE_VARIABLES, TENURE_AGENT_KEY: key.secret },
    // A file, which the supervisor can take away. Its environment would stay readable in /proc.
    Identity: { Name: 'default', File: true, Env: false },
    // tenure enforces the limits itself. Nomad would kill the supervisor along with the agent.
    Resources: {
      CPU: await megahertzOf(nomad, limits.cpu),
      MemoryMB: megabytes + OWN_MEGABYTES,
      MemoryMaxMB: -1,
    },
    LogConfig: { MaxFiles: 2, MaxFileSizeMB: 2 },
    KillTimeout: 30 * SECOND,
  };
  const group = {
    Name: TASK_NAME,
    Count: 1,
    // Silence is no evidence, so no time makes an allocation count as lost.
    Disconnect: { LostAfter: 100 * YEAR, Replace: false, Reconcile: 'keep_original' },
    RestartPolicy: { Attempts: 2, Interval: 30 * SECOND, Delay: SECOND, Mode: 'fail' },
    ReschedulePolicy: {
      Unlimited: true,
      Delay: 5 * SECOND,
      DelayFunction: 'fibonacci',
      MaxDelay: 60 * SECOND,
    },
    Update: { MaxParallel: 0 },
    EphemeralDisk: { SizeMB: 10 },
    Tasks: [task],
  };
  return {
    ID: id,
    Name: nameOf(wants),
    Type: 'service',
    Datacenters: ['*'],
    Meta: metaOf(wants),
    Constraints: [node ? { LTarget: '${node.unique.id}', Operand: '=', RTarget: node.id } : NEW_ENOUGH],
    TaskGroups: [group],
  };
}

/** A job that only waits, so that a call can run in it as if it were in `formerJobId`. */
export function defineVisit(id: string, formerJobId: string, nodeName: string): object {
  const task = {
    Name: TASK_NAME,
    Driver: 'raw_exec',
    Config: { command: 'sleep', args: [String(VISIT_SECONDS)] },
    Env: { ...NODE_VARIABLES, TENURE_FORMER_JOB: formerJobId },
    // The least that Nomad takes, so that it fits on a node that is full.
    Resources: { CPU: 1, MemoryMB: 10, MemoryMaxMB: -1 },
    LogConfig: { MaxFiles: 1, MaxFileSizeMB: 1 },
  };
  const group = {
    Name: TASK_NAME,
    RestartPolicy: { Attempts: 0, Mode: 'fail' },
    ReschedulePolicy: { Attempts: 0, Unlimited: false },
    EphemeralDisk: { SizeMB: 10 },
    Tasks: [task],
  };
  return {
    ID: id,
    Type: 'batch',
    Datacenters: ['*'],
    Constraints: [{ LTarget: '${node.unique.name}', Operand: '=', RTarget: nodeName }],
    TaskGroups: [group],
  };
}
