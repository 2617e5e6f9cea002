import type { Pairs, TaskKind } from '../../spec/types.js';
import type { ClaimedLine } from '../record.js';

/** Keepers outlive upgrades. Add messages and fields freely; change the meaning of none. */
export const PROTOCOL_VERSION = 1;

/** The descriptor on which a new keeper finds its first client. */
export const FIRST_CLIENT_FD = 3;

export interface LaunchOrder {
  runtimeId: string;
  tag: string;
  claim: Omit<ClaimedLine, 'type' | 'version' | 'at' | 'kind' | 'keeperTag' | 'bootId'>;
  argv: string[];
  environment: Pairs;
  /** What the launch was planned from. It is checked again after the claim. */
  fence: { specPath: string; specSha256: string; links: [path: string, target: string][] };
}

export type LaunchOutcome =
  | { status: 'started'; pid: number }
  /** The spawn failed, and the record says so. */
  | { status: 'failed'; message: string }
  /** No claim could be written. */
  | { status: 'refused'; message: string }
  /** The facts have changed: a record is in the way, or the spec or a plugin is another one. */
  | { status: 'outdated' }
  | { status: 'full' };

export interface TerminalSize {
  columns: number;
  rows: number;
}

export type TerminalInput = { text: string } | { paste: string } | { key: string };

export interface Requests {
  launch: { request: { order: LaunchOrder }; reply: LaunchOutcome };
  peek: { request: { tag: string }; reply: TerminalSize & { lines: string[] } };
  send: { request: { tag: string; input: TerminalInput[] }; reply: { bytes: number } };
  attach: { request: { tag: string; size: TerminalSize | null; readOnly: boolean }; reply: object };
}

export type RequestName = keyof Requests;
export type Request = { [N in RequestName]: { type: N; id: number } & Requests[N]['request'] }[RequestName];

export type ClientMessage =
  | Request
  /** Asks to be told of exits. */
  | { type: 'watch' }
  /** From an attached viewer; `data` is base64. */
  | { type: 'input'; data: string }
  | { type: 'resize'; size: TerminalSize };

export interface Refusal {
  code: 'not-running' | 'not-reading' | 'unsupported' | 'failed';
  message: string;
}

export type KeeperMessage =
  | { type: 'hello'; version: number; kind: TaskKind; tasks: number }
  | { type: 'reply'; id: number; tasks: number; result?: unknown; refusal?: Refusal }
  | { type: 'exit'; agent: string; runtimeId: string; tasks: number }
  /** To an attached viewer; `data` is base64. */
  | { type: 'output'; data: string }
  | { type: 'ended'; exitCode: number | null; signal: string | null };

export class Refused extends Error {
  constructor(readonly refusal: Refusal) {
    super(refusal.message);
  }
}
