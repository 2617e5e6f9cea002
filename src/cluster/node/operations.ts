import { asResult } from '../../base/result.js';
import { prompt, type PromptOptions } from '../../operations/turns/prompt.js';
import { wait } from '../../operations/turns/wait.js';
import type { Site } from '../../catalog/paths.js';
import { digestOnDisk } from '../../catalog/spec-file.js';
import { doctor } from '../../operations/doctor/doctor.js';
import { restartMany } from '../../operations/restart/restart-many.js';
import type { WaitOptions } from '../../operations/lifecycle/drain.js';
import { restart } from '../../operations/restart/restart.js';
import { retire } from '../../operations/lifecycle/retire.js';
import { unpublish } from '../../operations/lifecycle/unpublish.js';
import { type LogsOptions, logs } from '../../operations/logs/logs.js';
import { AddressBook } from '../../supervisor/mail/addresses.js';
import {
  archiveMessage,
  listMessages,
  type ListMessagesOptions,
  readMessage,
  type ReadMessageOptions,
} from '../../operations/mail/read.js';
import { replyToMessage, sendMessage } from '../../operations/mail/send.js';
import { readEveryBox } from '../../operations/mail/thread.js';
import { listAgents } from '../../operations/status/agents.js';
import { showAgent } from '../../operations/status/show.js';
import { peek } from '../../operations/terminal/peek.js';
import { send, type SendOptions } from '../../operations/terminal/send.js';
import { attachHere, previewHere } from './terminals.js';
import { unreadByGuests } from './belongings.js';
import { type EvictOptions, leave, receive, release } from './hand-over.js';
import { specPathOf } from './mirror.js';
import { followRows } from './rows.js';
import type { Context, Operation } from './context.js';
import { type Seat, siteOf } from './self.js';

/* What a call can ask of a node. Each is a local command, run on the agent's own catalog. */

/** The options that can travel, without those that choose a catalog. */
export type Plain<Options> = Omit<Options, 'catalog' | 'host' | 'cluster' | 'signal' | `on${string}`>;

function local<Options, Result>(
  command: (options: Options) => Promise<Result>,
): Operation<Plain<Options>, Result> {
  return (options, { site, signal }) => command({ ...options, ...site, signal } as Options);
}

/** Its events say what it is waiting for. */
function waiting<Options extends WaitOptions, Result>(
  command: (options: Options) => Promise<Result>,
): Operation<Plain<Options>, Result, string> {
  return (options, { site, signal, emit }) =>
    command({
      ...options,
      ...site,
      signal,
      onWaiting: (text: string) => void emit(text),
    } as unknown as Options);
}

/** The same for each of several agents of this node. */
function forEach<Options, Result>(
  command: (options: Options) => Promise<Result>,
): Operation<{ seats: Seat[]; options: Plain<Options> }, Result[]> {
  return async ({ seats, options }, { self }) => {
    const results: Result[] = [];
    for (const seat of seats) {
      results.push(await command({ ...options, ...siteOf(self, seat) } as Options));
      // Lets the heartbeat out.
      await new Promise(setImmediate);
    }
    return results;
  };
}

export type LogEvent =
  | { runtimeId: string; base64: string }
  | {
      runtimeIds: string[];
      lines: { runtimeId: string; atMs: number | null; isEvent: boolean; base64: string }[];
    };

type Ending = EvictOptions & { id: string; expectSha256: string };

/** An unpublish that was killed may have taken the spec. Its repeat then gives the proof. */
function awaitEnd(options: Ending & Site & WaitOptions): Promise<Awaited<ReturnType<typeof retire>>> {
  return digestOnDisk(specPathOf(options, options.id)) === null
    ? unpublish(options)
    : retire({ ...options, wait: true });
}

export const OPERATIONS = {
  ready: () => Promise.resolve({}),
  show: local(showAgent),
  retire: waiting(awaitEnd),
  unpublish: local(unpublish),
  restart: waiting(restart),
  restartMany: waiting(restartMany),
  // Nomad does not say when a caller has gone, so one is asked just before its text is typed.
  prompt: (options: Plain<PromptOptions>, { site, signal, reread }: Context) =>
    prompt({ ...options, ...site, signal }, async () => void (await reread())),
  wait: local(wait),
  peek: local(peek),
  attach: attachHere,
  preview: previewHere,
  rows: followRows,
  sendMessage: local(sendMessage),
  replyToMessage: local(replyToMessage),
  listMessages: local((options: ListMessagesOptions) => listMessages(options)),
  archiveMessage: local(archiveMessage),
  listEach: forEach(listAgents),
  doctorEach: forEach(doctor),
  listMessagesEach: forEach((options: ListMessagesOptions) => listMessages(options)),
  everyMessageEach: forEach((site: Site) =>
    asResult('', async () => readEveryBox(await AddressBook.open(site))),
  ),

  send: (
    { base64, ...options }: Omit<Plain<SendOptions>, 'text'> & { base64: string | undefined },
    { site }: Context,
  ) => send({ ...options, ...site, text: base64 === undefined ? undefined : Buffer.from(base64, 'base64') }),

  readMessage: (options: Plain<ReadMessageOptions>, { site, emit }: Context<string>) =>
    readMessage({ ...options, ...site }, (bytes) => void emit(Buffer.from(bytes).toString('base64'))),

  logs: (
    { follows, ...options }: Omit<Plain<LogsOptions>, 'followUntil'> & { follows: boolean },
    { site, signal, emit }: Context<LogEvent>,
  ) =>
    logs({
      ...options,
      ...site,
      followUntil: follows ? signal : undefined,
      onOutput: (bytes, runtimeId) => emit({ runtimeId, base64: bytes.toString('base64') }),
      onLines: (lines, runtimeIds) =>
        emit({
          runtimeIds,
          lines: lines.map(({ bytes, ...line }) => ({ ...line, base64: bytes.toString('base64') })),
        }),
    }),

  release,
  receive,
  leave: async (options: EvictOptions, { self, site, version, signal }: Context) => ({
    proof: await leave(site, self.busId, version(), { ...options, signal }),
  }),
  unreadByGuests: async (_: object, { site }: Context) => ({ letters: await unreadByGuests(site) }),
};

export type Operations = typeof OPERATIONS;
export type OperationName = keyof Operations;
