import { TenureError } from '../../base/errors.js';
import { toFailure } from '../../base/result.js';
import type { SiteOptions } from '../../catalog/site.js';
import type { MoveOptions, MoveResult } from '../../cluster/commands/move.js';
import { clusterOf } from '../../cluster/load.js';
import { loadDashboard } from '../top/load.js';
import type { TopOptions, TopResult } from '../top/top.js';
import { doctor as doctorHere, type DoctorResult } from '../../operations/doctor/doctor.js';
import {
  restartMany as restartManyHere,
  type RestartManyOptions,
} from '../../operations/restart/restart-many.js';
import type { RestartManyResult } from '../../operations/restart/result.js';
import {
  type DesiredStateOptions,
  type DesiredStateResult,
  setState,
} from '../../operations/lifecycle/desired-state.js';
import { restart as restartHere } from '../../operations/restart/restart.js';
import {
  DEFAULT_LINES,
  logs as logsHere,
  type LogsOptions,
  type LogsResult,
} from '../../operations/logs/logs.js';
import { type AgentsResult, listAgents as listHere } from '../../operations/status/agents.js';
import {
  attach as attachHere,
  type AttachOptions,
  type AttachResult,
} from '../../operations/terminal/attach.js';
import { peek as peekHere } from '../../operations/terminal/peek.js';
import { send as sendHere, type SendOptions, type SendResult } from '../../operations/terminal/send.js';
import { orCluster } from './anywhere.js';

/* An operator's commands, with the defaults that their flags have. */

/** `Options`, of which only `Needed` must be given. */
type Needing<Options, Needed extends keyof Options> = Partial<Options> & Pick<Options, Needed>;

const ownTerminal = (): Pick<AttachOptions, 'input' | 'output' | 'signal'> => {
  return { input: process.stdin, output: process.stdout, signal: new AbortController().signal };
};

export const peek = orCluster(peekHere, 'peek');
export const restart = orCluster(restartHere, 'restart');

export function suspend(options: Omit<DesiredStateOptions, 'state'>): Promise<DesiredStateResult> {
  return (clusterOf(options)?.setState ?? setState)('tenure.agent-suspend.v1', {
    ...options,
    state: 'suspended',
  });
}

export function resume(options: Omit<DesiredStateOptions, 'state' | 'reason'>): Promise<DesiredStateResult> {
  return (clusterOf(options)?.setState ?? setState)('tenure.agent-resume.v1', {
    ...options,
    state: 'running',
  });
}

export function move(options: MoveOptions): Promise<MoveResult> {
  const refusal = new TenureError('usage', 'Only an agent of a cluster can move; add the option cluster.');
  return clusterOf(options)?.move(options) ?? Promise.resolve(toFailure('tenure.agent-move.v1', refusal));
}

export function listAgents(options: SiteOptions = {}): Promise<AgentsResult> {
  return orCluster(listHere, 'listAgents')(options);
}

export function doctor(options: SiteOptions & { requireSupervisor?: boolean } = {}): Promise<DoctorResult> {
  return orCluster(doctorHere, 'doctor')({ requireSupervisor: false, ...options });
}

export function restartMany(options: Partial<RestartManyOptions>): Promise<RestartManyResult> {
  return orCluster(restartManyHere, 'restartMany')({ ...options, names: options.names ?? [] });
}

export function send(options: Needing<SendOptions, 'task'>): Promise<SendResult> {
  return orCluster(sendHere, 'send')({ paste: false, ...options, keys: options.keys ?? [] });
}

export function logs(options: Needing<LogsOptions, 'tasks'>): Promise<LogsResult> {
  const ignore = (): Promise<void> => Promise.resolve();
  const {
    lines = options.sinceMs === undefined ? DEFAULT_LINES : Infinity,
    onLines = ignore,
    onOutput = ignore,
  } = options;
  return orCluster(logsHere, 'logs')({ ...options, lines, onLines, onOutput });
}

export function attach(options: Needing<AttachOptions, 'task'>): Promise<AttachResult> {
  return orCluster(attachHere, 'attach')({ readOnly: false, follow: false, ...ownTerminal(), ...options });
}

export function top(options: Partial<TopOptions> = {}): Promise<TopResult> {
  return (clusterOf(options) ?? loadDashboard()).top({ ...ownTerminal(), ...options });
}
