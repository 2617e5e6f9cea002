import { KeeperClient, KeeperGone } from '../backends/keeper/client.js';
import {
  canDo,
  Refused,
  type Reply,
  type RequestBody,
  type RequestName,
} from '../backends/keeper/protocol.js';
import { readRecords } from '../backends/record-store.js';
import { TenureError } from '../base/errors.js';
import { discover } from '../catalog/discover.js';
import type { Site } from '../catalog/paths.js';
import { commandFor, openSite, type SiteOptions } from '../catalog/site.js';
import { judgeStamp, stampError } from '../catalog/stamp.js';
import { findTask } from '../observe/find-task.js';
import { taskNotFound } from '../observe/lookup.js';

const ANSWER_PATIENCE_MS = 15_000;

export interface TerminalAddress {
  site: Site;
  runtimeId: string;
}

export async function findTerminal(options: SiteOptions, name: string): Promise<TerminalAddress> {
  const declarations = await discover(openSite(options));
  const task = findTask(declarations, name, 'pty');
  if (!task) throw taskNotFound(declarations, name);
  const address = { site: { ...declarations.site, host: task.host }, runtimeId: task.runtimeId };
  if (task.kind === 'pty') return address;
  const command = commandFor(address.site, 'logs', task.runtimeId);
  throw new TenureError(
    'usage',
    `${task.runtimeId} is an exec task and has no terminal. For its output: ${command}`,
  );
}

function notRunning({ site, runtimeId }: TerminalAddress, cause: string): TenureError {
  return new TenureError(
    'not-running',
    `${runtimeId} has no live terminal: ${cause}. For its state: ${commandFor(site, 'tasks')}`,
  );
}

/** A connection to the keeper that holds a task's terminal. */
export class TerminalLink {
  readonly client: KeeperClient;
  readonly tag: string;

  constructor(private readonly address: TerminalAddress) {
    const { site, runtimeId } = address;
    const verdict = judgeStamp(site);
    if (verdict.kind !== 'local' && verdict.kind !== 'unstamped') throw stampError(verdict);
    const { records, obstacles } = readRecords(site, [runtimeId]);
    const [record] = records;
    const problem = record ? record.problem : obstacles[0];
    if (problem) throw new TenureError('runtime-unknown', problem.message);
    if (record?.claim?.kind !== 'pty' || record.exited) throw notRunning(address, 'it is not running');
    this.tag = record.tag;
    this.client = KeeperClient.connect(site, 'pty', record.claim.keeperTag);
  }

  async ask<Name extends Exclude<RequestName, 'launch'>>(
    type: Name,
    body: Omit<RequestBody<Name>, 'tag'>,
    patienceMs = ANSWER_PATIENCE_MS,
  ): Promise<Reply<Name>> {
    const { site, runtimeId } = this.address;
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<never>((_, reject) => {
      const giveUp = (): void =>
        reject(new TenureError('timeout', `The keeper of ${runtimeId} does not answer; is it paused?`));
      timer = setTimeout(giveUp, Math.min(patienceMs, ANSWER_PATIENCE_MS));
    });
    try {
      const hello = await Promise.race([this.client.hello, silence]);
      if (hello && !canDo(hello, type))
        throw new TenureError(
          'keeper-outdated',
          `${runtimeId} was launched by another release of tenure, whose keeper cannot "${type}". To move it to a new one: ${commandFor(site, 'restart', runtimeId)}`,
        );
      const request = { ...body, tag: this.tag } as unknown as RequestBody<Name>;
      return await Promise.race([this.client.request(type, request), silence]);
    } catch (error) {
      if (error instanceof KeeperGone) throw notRunning(this.address, error.message);
      if (!(error instanceof Refused)) throw error;
      if (error.refusal.code === 'not-running') throw notRunning(this.address, error.message);
      throw new TenureError('io', `${runtimeId} did not take that: ${error.message}.`);
    } finally {
      clearTimeout(timer);
    }
  }
}

export async function withTerminal<T>(
  address: TerminalAddress,
  use: (link: TerminalLink) => Promise<T>,
): Promise<T> {
  const link = new TerminalLink(address);
  try {
    return await use(link);
  } finally {
    link.client.close();
  }
}
