import { conversationIfReadable } from '../../adapters/conversations.js';
import { isAdapterName } from '../../adapters/names.js';
import type { AgentCall } from '../../adapters/recognise.js';
import { sha256 } from '../../base/hash.js';
import { type GateHold, resumeFailed } from '../../runtime/observe/hold.js';
import { PROFILES_FOLDER } from '../../spec/profile/profile.js';
import type { Task } from '../../spec/types.js';
import type { Unadapted } from './context.js';

/** Without its profile, a program would start a new conversation, or be read by rules that its user has replaced. */
export function holdForBrokenProfile(
  { site, busId, task }: Unadapted,
  call: AgentCall | undefined,
): GateHold | undefined {
  if (task.adapter === 'none') return undefined;
  // The names of its commands are in the file that cannot be read.
  const last =
    call || task.kind !== 'pty' ? undefined : conversationIfReadable(site, { busId, task: task.name });
  const name = call?.adapter.name ?? (last?.hasEnded ? undefined : last?.adapter);
  const own = task.profiles?.find((one) => one.name === name);
  if (own && 'problem' in own)
    return { code: 'invalid-spec', message: `its profile is broken: ${own.problem}` };
  const isGone = name !== undefined && !own && !isAdapterName(name);
  return isGone && task.conversation === 'resume'
    ? resumeFailed(
        site,
        busId,
        task.name,
        `its conversation needs ${PROFILES_FOLDER}/${name}.kdl, which is gone`,
      )
    : undefined;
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
