import * as v from 'valibot';
import { duration, field, listener, operand, required, text, toggle } from './fields.js';

/* Fields that several operations have. */

export const AGENT = required(operand('<id>', 'An agent: host.identity, or an identity that is unique'));
export const TASK = required(operand('<task>', 'An agent, or one of its tasks'));
export const TASKS = required(
  field(
    v.pipe(v.array(v.string()), v.nonEmpty(), v.readonly()),
    'a list of at least one name',
    'Agents, or tasks',
    { operand: '<task>...', isList: true },
  ),
);

export const LOCK_TIMEOUT = duration('How long to wait for other writers (default: 30s)');
export const TIMEOUT = duration('How long to wait (default: 60s)');
export const OPEN_TIMEOUT = duration('How long to wait (default: no limit)');

export const ACCEPT_UNPROVEN = toggle('Go on although work that tenure cannot see may still run');
export const ACTOR = text('NAME', 'Who acts (default: $ST_AGENT)');

export const ON_WAITING = listener<[blockers: string]>('Told what is waited for, each time that changes');

/** The terminal that a person uses. */
export const USER_TERMINAL = {
  input: field(
    v.custom<NodeJS.ReadStream>((value) => typeof (value as NodeJS.ReadStream | null)?.read === 'function'),
    'a readable stream',
    'Where keys come from (default: standard input)',
    { flag: null },
  ),
  output: field(
    v.custom<NodeJS.WriteStream>(
      (value) => typeof (value as NodeJS.WriteStream | null)?.write === 'function',
    ),
    'a writable stream',
    'Where to draw (default: standard output)',
    { flag: null },
  ),
};

/** Some coding agents give up on a call of a tool after a minute. */
export const LONGEST_CALL_S = 50;
