import { adapterCalled } from '../../adapters/adapters.js';
import { readConversation, transcriptOf } from '../../adapters/conversations.js';
import { serverSessionsOf } from '../../adapters/detached-servers.js';
import { recogniseTask } from '../../adapters/recognise.js';
import type { Declarations } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import type { ProcessEntry } from '../../platform/table.js';
import type { Reply } from '../../runtime/keeper/protocol.js';
import type { LaunchRecord } from '../../runtime/record.js';
import type { Task } from '../../spec/types.js';
import type { ValidSpec } from '../launch/context.js';
import { passGate } from '../launch/gate.js';
import { resumes } from '../launch/resuming.js';

/* Why something would be lost if a program were stopped now. Its keeper knows the rest. */

export function whyNeverAsleep(task: Task): string | undefined {
  const call = task.kind === 'pty' ? recogniseTask(task) : undefined;
  if (!call?.isAdapted) return 'it is no coding agent with an adapter, so it has no conversation to resume';
  const lack = call.adapter.lacks.sleep ?? call.adapter.lacks.resume;
  if (lack !== undefined) return lack;
  if (task.lifecycle === 'adopt-only' || task.keep) return 'its spec does not let it be launched again';
  if (task.conversation === 'fresh') return 'its spec says conversation "fresh", so it would not be resumed';
  return resumes(task, call) ? undefined : 'its arguments keep tenure from resuming its conversation';
}

/** Throws if a transcript cannot be read. */
export function whatProgramHolds(
  site: Site,
  task: Task,
  { claim, tag }: LaunchRecord,
  { transcripts, hasOtherMode, hasEarlyChoice, hasAllowedAlways }: Reply<'doze'>,
): string | undefined {
  const conversation = claim && readConversation(site, { busId: claim.agent, task: claim.task });
  const transcript = conversation && transcriptOf(conversation);
  if (!claim || !transcript || conversation.tag !== tag || conversation.hasEnded)
    return 'it has no conversation to resume';
  const call = recogniseTask(task);
  const work = adapterCalled(conversation.adapter).heldInMemory?.({
    args: call && call.wrapper === undefined && call.unknownAt.length === 0 ? call.args : null,
    home: conversation.home,
    hasOtherMode,
    hasEarlyChoice,
    hasAllowedAlways,
    transcripts: [...new Set([...transcripts, transcript])],
    folders: [...new Set([claim.cwd, conversation.folder ?? claim.cwd])],
    launchedAtMs: Date.parse(claim.at),
  });
  if (!work) return adapterCalled(conversation.adapter).lacks.sleep;
  return work.length > 0 ? `it has ${work.join(', and ')}` : undefined;
}

/** `site` has the variables of whoever would launch it. */
export async function whyNotResumed(
  site: Site,
  declarations: Declarations,
  specStatus: ValidSpec,
  task: Task,
): Promise<string | undefined> {
  const [verdict] = await passGate({ site, declarations, specStatus, onRender: null, mayRunHelp: true }, [
    task,
  ]);
  if (verdict && 'order' in verdict)
    return verdict.order.claim.adapter?.resumed
      ? undefined
      : 'its next launch would not resume its conversation';
  return `its next launch would be held: ${verdict?.hold.code}: ${verdict?.hold.message}`;
}

/**
 * The processes that a new launch would not bring back: all but the program, its wrappers and its servers. Most programs
 * start a server in their own session, and all a command in a new one.
 */
export function jobsAmong(
  { members, record }: { members: ProcessEntry[]; record: LaunchRecord },
  programPid: number | null,
): ProcessEntry[] {
  const program = members.find(({ pid }) => pid === programPid);
  const own = new Set(program && [program]);
  for (const { pid } of own)
    for (const child of members)
      if (child.parent === pid && child.session === program?.session) own.add(child);
  for (const { parent } of own) for (const wrapper of members) if (wrapper.pid === parent) own.add(wrapper);
  const name = record.claim?.adapter?.name;
  const servers = name && program ? serverSessionsOf(adapterCalled(name), program.pid, members) : [];
  return members.filter((member) => !own.has(member) && !servers.includes(member.session));
}
