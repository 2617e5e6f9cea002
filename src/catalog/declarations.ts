import { basename, dirname } from 'node:path';
import { TenureError } from '../base/errors.js';
import { addTo } from '../base/groups.js';
import { SPEC_FILE_NAME } from '../spec/defaults.js';
import { FILE_START } from '../spec/diagnostics.js';
import type { AgentId } from '../spec/place.js';
import { tasksWithSetup } from '../spec/resolve-tasks.js';
import type { Agent, Diagnostic, Position, ResolvedSpec } from '../spec/types.js';
import { type SpecVersion, withLineage } from './lineage.js';
import { seatFolder, type Site } from './paths.js';
import type { FailedRead } from './walk.js';

export interface SpecFile extends ResolvedSpec {
  path: string;
  relativePath: string;
  /** Null if the file could not be read. */
  sha256: string | null;
  /** The agent that the file's place suggests, for when it does not parse. */
  impliedId: AgentId | null;
}

/** One place where an agent is declared. */
export interface Declaration extends AgentId {
  file: SpecFile;
  /** As far as it can be read. */
  owner?: string | undefined;
  /** Null if the declaration is broken. */
  agent: Agent | null;
  issues: Diagnostic[];
  at: Position;
}

/** What the catalog says of one bus id. Only `valid` is an order to do anything. */
export type SpecStatus =
  /** `retiredBy` is the spec of an owner, if only that says that the agent is retired. */
  | {
      kind: 'valid';
      agent: Agent;
      path: string;
      sha256: string;
      retiredBy?: SpecVersion;
    }
  | { kind: 'missing' | 'broken' | 'duplicated'; message: string };

export function describeIssue(path: string, issue: Position & { message: string }): string {
  return `${path}:${issue.line}:${issue.column}: ${issue.message}`;
}

export function errorsIn(issues: readonly Diagnostic[]): Diagnostic[] {
  return issues.filter((issue) => issue.severity === 'error');
}

export function allIssues(spec: ResolvedSpec): Diagnostic[] {
  return [...spec.issues, ...spec.nodes.flatMap((node) => node.issues)];
}

function declarationsIn(file: SpecFile): Declaration[] {
  if (file.nodes.length === 0)
    return file.impliedId && errorsIn(file.issues).length > 0
      ? [{ ...file.impliedId, file, agent: null, issues: file.issues, at: FILE_START }]
      : [];
  return file.nodes.flatMap(({ id, owner, agent, issues, at }) => {
    const knownId = id ?? (file.nodes.length === 1 ? file.impliedId : null);
    return knownId ? [{ ...knownId, owner, file, agent, issues: [...file.issues, ...issues], at }] : [];
  });
}

/** Everything that one read of a catalog found. */
export class Declarations {
  readonly byBusId = new Map<string, Declaration[]>();
  readonly byRuntimeId = new Map<string, Declaration[]>();
  /** The bus ids that some spec names as its owner. */
  readonly owners = new Set<string>();
  readonly all: readonly Declaration[];
  /** Folders and files that could not be read, and so might declare anything. */
  readonly failedReads: readonly FailedRead[];

  constructor(
    readonly site: Site,
    readonly files: SpecFile[],
    readonly seats: AgentId[],
    readonly unreadableFolders: FailedRead[],
  ) {
    for (const declaration of files.flatMap(declarationsIn)) {
      addTo(this.byBusId, declaration.busId, declaration);
      if (declaration.owner !== undefined) this.owners.add(declaration.owner);
      for (const task of tasksWithSetup(declaration.agent))
        addTo(this.byRuntimeId, task.runtimeId, declaration);
    }
    this.all = [...this.byBusId.values()].flat();
    const unreadableFiles = files.flatMap(({ path, issues }) =>
      issues.filter((issue) => issue.code === 'unreadable').map(({ message }) => ({ path, message })),
    );
    this.failedReads = [...unreadableFolders, ...unreadableFiles];
  }

  busIdsOn(host: string): string[] {
    return [...this.byBusId].filter(([, list]) => list.some((one) => one.host === host)).map(([id]) => id);
  }

  specStatusOf(busId: string, host: string): SpecStatus {
    const [first, second] = this.byBusId.get(busId) ?? [];
    if (first && second)
      return {
        kind: 'duplicated',
        message: `${busId} is declared in both ${first.file.path} and ${second.file.path}; remove one`,
      };
    if (first?.host !== host) {
      const seat = seatFolder(this.site.catalog, host, busId.slice(host.length + 1));
      const unread = this.unreadableFolders.find(({ path }) => `${seat}/`.startsWith(`${path}/`));
      return {
        kind: unread ? 'broken' : 'missing',
        message: unread?.message ?? `no spec declares ${busId} on ${host}`,
      };
    }
    const { agent, file } = first;
    if (agent === null || file.sha256 === null) {
      const errors = errorsIn(first.issues).map((issue) => describeIssue(file.path, issue));
      return { kind: 'broken', message: errors[0] ?? `${file.path} has errors` };
    }
    // A retired agent launches nothing, and retiring one of the two is how a clash is fixed.
    const clash = agent.desiredState === 'retired' ? undefined : this.runtimeIdClash(agent, file.path);
    if (clash !== undefined) return { kind: 'duplicated', message: clash };
    const valid = { kind: 'valid', agent, path: file.path, sha256: file.sha256 } as const;
    return agent.owner ? { ...valid, ...withLineage(this, agent) } : valid;
  }

  /** Describes the first of the agent's runtime ids that another agent declares too. */
  runtimeIdClash(agent: Agent, ownPath: string): string | undefined {
    for (const { runtimeId } of tasksWithSetup(agent)) {
      const other = this.byRuntimeId.get(runtimeId)?.find(({ busId }) => busId !== agent.busId);
      if (other === undefined) continue;
      const where = other.file.path === ownPath ? 'the same file' : other.file.path;
      return `the runtime id ${runtimeId} also belongs to ${other.busId} in ${where}; give one task another id`;
    }
    return undefined;
  }
}

export function refuseFailedReads(failures: readonly FailedRead[]): void {
  if (failures.length === 0) return;
  const causes = failures.map(({ message }) => message).join('; ');
  throw new TenureError('io', `${causes}. It may hold a spec, so nothing was changed. Fix it and retry.`);
}

/** Where an agent's status and resources are: beside its own `agent.kdl`, or, if it shares a folder or a file, under `agents/`. */
export function seatOf(declarations: Declarations, { busId, host, identity }: AgentId): string {
  const file = declarations.byBusId.get(busId)?.[0]?.file;
  const hasOwnFolder = file && basename(file.path) === SPEC_FILE_NAME && file.nodes.length <= 1;
  return hasOwnFolder ? dirname(file.path) : seatFolder(declarations.site.catalog, host, identity);
}
