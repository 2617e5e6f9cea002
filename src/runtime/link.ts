import { TenureError } from '../base/errors.js';
import { LONGEST_TIMER_MS, throwIfAborted } from '../base/time.js';
import { Declarations } from '../catalog/declarations.js';
import type { Site } from '../catalog/paths.js';
import { commandFor, openSite } from '../catalog/site.js';
import { KeeperClient, KeeperGone, KeeperOutdated } from './keeper/client.js';
import {
  type Capability,
  Refused,
  type Reply,
  type RequestBody,
  type RequestName,
} from './keeper/protocol.js';
import { discover } from './observe/discover.js';
import { findTask, taskNotFound } from './observe/lookup.js';
import { judgeStamp, stampError } from './observe/stamp.js';
import { readRecords } from './record-store.js';
import { wasPutToSleep } from './sleep/sleeping.js';

export const ANSWER_PATIENCE_MS = 15_000;

export interface TerminalAddress {
  site: Site;
  busId: string;
  runtimeId: string;
}

export interface TaskAddress extends TerminalAddress {
  task: string;
}

export async function findTerminal(site: Site, name: string): Promise<TaskAddress> {
  return terminalIn(await discover(openSite(site)), name);
}

export function terminalIn(declarations: Declarations, name: string): TaskAddress {
  const task = findTask(declarations, name, 'pty');
  if (!task) throw taskNotFound(declarations, name);
  const address = {
    site: { ...declarations.site, host: task.host },
    busId: task.busId,
    task: task.task,
    runtimeId: task.runtimeId,
  };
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

/** Whether a terminal could not be reached because its task sleeps, or is about to. */
export function isSleepError(error: unknown): boolean {
  return error instanceof TenureError && error.details.isAsleep === true;
}

/** A connection to the keeper that holds a task's terminal. */
export class TerminalLink {
  readonly client: KeeperClient;
  readonly tag: string;
  /** Its launch follows a sleep. */
  readonly isWoken: boolean;
  /** A request went out and was not refused, so the keeper may have acted on it even if no reply came. */
  mayHaveActed = false;

  constructor(private readonly address: TerminalAddress) {
    const { site, runtimeId } = address;
    const verdict = judgeStamp(site);
    if (verdict.kind !== 'local' && verdict.kind !== 'unstamped') throw stampError(verdict);
    const { records, obstacles } = readRecords(site, [runtimeId]);
    const [record] = records;
    const problem = record ? record.problem : obstacles[0];
    if (problem) throw new TenureError('runtime-unknown', problem.message);
    if (record && wasPutToSleep(record))
      throw new TenureError('not-running', `${runtimeId} is ${record.isWanted ? 'being woken' : 'asleep'}.`, {
        isAsleep: true,
      });
    if (record?.claim?.kind !== 'pty' || record.exited) throw notRunning(address, 'it is not running');
    this.tag = record.tag;
    this.isWoken = record.claim.wokenFrom !== undefined;
    this.client = KeeperClient.connect(site, 'pty', record.claim.keeperTag);
  }

  /** Throws unless the keeper can do this, for a caller that must know before it begins. */
  async require(capability: Capability, patienceMs = ANSWER_PATIENCE_MS): Promise<void> {
    const { site, runtimeId } = this.address;
    try {
      if (!(await this.within(Math.min(patienceMs, ANSWER_PATIENCE_MS), this.client.hello))) return;
      await this.client.require(capability);
    } catch (error) {
      if (!(error instanceof KeeperOutdated)) throw error;
      throw new TenureError(
        'keeper-outdated',
        `${runtimeId} was launched by another release of tenure, whose keeper cannot "${capability}". To move it to a new one: ${commandFor(site, 'restart', runtimeId)}`,
      );
    }
  }

  /** A keeper greets at once. `patienceMs` bounds the reply too, and is `Infinity` for one that may take long. */
  async ask<Name extends Exclude<RequestName, 'launch' | 'activities' | 'pick-up' | 'type'>>(
    type: Name,
    body: Omit<RequestBody<Name>, 'tag'>,
    patienceMs = ANSWER_PATIENCE_MS,
  ): Promise<Reply<Name>> {
    const { runtimeId } = this.address;
    try {
      await this.require('isForPrompt' in body ? 'reserved-prompt' : type, patienceMs);
      this.mayHaveActed = (await this.client.hello) !== undefined;
      const request = { ...body, tag: this.tag } as unknown as RequestBody<Name>;
      return await this.within(patienceMs, this.client.request(type, request));
    } catch (error) {
      if (error instanceof KeeperGone) throw notRunning(this.address, error.message);
      if (!(error instanceof Refused)) throw error;
      this.mayHaveActed = false;
      if (error.refusal.code === 'not-running') throw notRunning(this.address, error.message);
      if (error.refusal.code === 'falling-asleep')
        throw new TenureError('not-running', `${runtimeId} is falling asleep.`, { isAsleep: true });
      if (error.refusal.code === 'over-budget')
        throw new TenureError(
          'over-budget',
          `${runtimeId} takes no prompt: ${error.message}. Nothing was typed.`,
          { typed: false },
        );
      const code = error.refusal.code === 'usage' ? 'usage' : 'io';
      throw new TenureError(code, `${runtimeId} did not take that: ${error.message}.`);
    }
  }

  private within<T>(ms: number, answer: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const message = `The keeper of ${this.address.runtimeId} does not answer; is it paused?`;
      const timer = setTimeout(
        () => reject(new TenureError('timeout', message)),
        Math.min(ms, LONGEST_TIMER_MS),
      );
      answer.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}

/** `signal` hangs up, which fails whatever has been asked. */
export async function withTerminal<T>(
  address: TerminalAddress,
  use: (link: TerminalLink) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  throwIfAborted(signal);
  const link = new TerminalLink(address);
  const hangUp = (): void => link.client.close();
  signal?.addEventListener('abort', hangUp);
  try {
    return await use(link);
  } catch (error) {
    throwIfAborted(signal);
    throw error;
  } finally {
    signal?.removeEventListener('abort', hangUp);
    hangUp();
  }
}
