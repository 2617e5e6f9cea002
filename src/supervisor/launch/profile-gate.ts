import { conversationIfReadable } from '../../adapters/conversations.js';
import type { AgentCall } from '../../adapters/recognise.js';
import { sha256 } from '../../base/hash.js';
import type { GateHold } from '../../runtime/observe/hold.js';
import type { Task } from '../../spec/types.js';
import type { Unadapted } from './context.js';

/** Without its profile, a program would start a new conversation, or be read by rules that its user has replaced. */
export function holdForBrokenProfile(
  { site, busId, task }: Unadapted,
  call: AgentCall | undefined,
): GateHold | undefined {
  const broken = task.profiles?.flatMap((own) => ('problem' in own ? own : [])) ?? [];
  if (broken.length === 0 || task.adapter === 'none') return undefined;
  // The names of its commands are in the part that cannot be read.
  const name = call?.adapter.name ?? conversationIfReadable(site, { busId, task: task.name })?.adapter;
  const problem = broken.find((own) => own.name === name)?.problem;
  return problem === undefined
    ? undefined
    : { code: 'invalid-spec', message: `its profile is broken: ${problem}` };
}

/** Of what the catalog's own profile of this name says, wherever in its file. Undefined if there is none. */
export function ownProfileDigest(
  { profiles }: Pick<Task, 'profiles'>,
  name: string | undefined,
): string | undefined {
  const own = profiles?.find((one) => one.name === name);
  return (
    own &&
    sha256(JSON.stringify(own, (key, value: unknown) => (key === 'at' ? undefined : value))).slice(0, 16)
  );
}
