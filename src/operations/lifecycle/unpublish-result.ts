import type { Body, Failure } from '../../base/result.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import { describeBlockers, type Evidence, withKillAsRoot } from '../../runtime/observe/proof.js';
import type { SentSignal } from '../../runtime/stopper.js';
import type { WithRows } from '../teams/rows.js';
import { conflictAt, type SpecPlace } from './conflict.js';

interface UnpublishFields
  extends Omit<Evidence, 'containment'>, Partial<Pick<Evidence, 'containment'>>, SpecPlace, WithRows {
  schema: 'tenure.agent-unpublish.v1';
  /** Null only from a repeated `retire --unpublish`, which has no spec left to expect. */
  expectedSha256: string | null;
  /** Null if the seat held no spec. */
  actualSha256: string | null;
  /** Only from `retire --unpublish`. */
  signals?: SentSignal[];
}

export interface Unpublished extends UnpublishFields {
  status: 'removed' | 'unchanged';
  /** Only on a cluster: what has become of mail that was on its way to the agent, or that people had not read yet. */
  warnings?: string[];
}

export interface UnpublishRefused extends UnpublishFields {
  status: 'generation-conflict' | 'retirement-pending';
  message: string;
  /** Only if it owns agents that are not unpublished yet: their bus ids, leaves first. */
  owned?: string[];
}

export interface ProofFailure<Schema extends string> extends Failure<Schema> {
  /** Only if doubts alone are in the way: what `acceptUnproven` would accept. */
  unproven?: string[];
}

export type UnpublishResult = Unpublished | UnpublishRefused | ProofFailure<'tenure.agent-unpublish.v1'>;

export type Answer = Body<Unpublished | UnpublishRefused>;

/** What every answer says about the spec. */
export type Subject = Pick<UnpublishFields, keyof SpecPlace | 'expectedSha256' | 'actualSha256'>;

/** The field of a result, which is left out if there is no doubt. */
export function unprovenOf(...lists: (string[] | undefined)[]): { unproven?: string[] } {
  const unproven = lists.flatMap((list) => list ?? []);
  return unproven.length > 0 ? { unproven } : {};
}

export function done(
  status: Unpublished['status'],
  subject: Subject,
  { backends, tasks, containment, unproven }: Evidence,
): Answer {
  return { status, ...subject, backends, tasks, containment, ...(unproven && { unproven }) };
}

/** `found.path` is where the unexpected bytes are now, which is the seat unless it was filled again. */
export function conflict(subject: Subject, found: { path: string; sha256: string | null }): Answer {
  const note = found.path === subject.path ? '' : ` (the bytes found there are kept in ${found.path})`;
  const { message, ...fields } = conflictAt(subject, subject.expectedSha256, found.sha256);
  return { ...fields, backends: [], tasks: [], message: message + note };
}

export function pending(site: Site, subject: Subject, { backends, tasks, containment }: Evidence): Answer {
  const { busId, actualSha256 } = subject;
  const remedy =
    actualSha256 === null
      ? commandFor(site, 'down', '--agent', busId)
      : commandFor(site, 'agent', 'retire', busId, '--wait');
  const message = `${busId} has not ended: ${describeBlockers(tasks)}. To end it: ${withKillAsRoot(tasks, remedy)}`;
  return { status: 'retirement-pending', ...subject, backends, tasks, containment, message };
}

/** `removal` is the command that takes them all. */
export function stillOwns(subject: Subject, owned: string[], removal: string): Answer {
  const message = `${subject.busId} still owns ${owned.join(', ')}. To remove them all: ${removal}`;
  return { status: 'retirement-pending', ...subject, backends: [], tasks: [], owned, message };
}
