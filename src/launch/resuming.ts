import fs from 'node:fs';
import type { Adapter } from '../adapters/adapter.js';
import { ADAPTERS } from '../adapters/adapters.js';
import { type Conversation, readConversation, transcriptOf } from '../adapters/conversations.js';
import type { AgentCall } from '../adapters/recognise.js';
import { TranscriptReader } from '../adapters/transcript-reader.js';
import { ifPresent, TenureError } from '../base/errors.js';
import type { Site } from '../catalog/paths.js';
import { readOpenFiles } from '../process/invocation.js';
import { listPids } from '../process/proc.js';
import type { Task } from '../spec/types.js';

/** The conversation that this launch goes on with; null for a fresh one. Throws if one is due and cannot be had. */
export function conversationToResume(
  site: Site,
  busId: string,
  task: Task,
  call: AgentCall,
): Conversation | null {
  if (!resumes(task, call)) return null;
  const conversation = readConversation(site, { busId, task: task.name });
  if (!conversation || conversation.hasEnded || conversation.adapter !== call.adapter.name) return null;
  const transcript = transcriptOf(conversation);
  if (transcript !== undefined)
    return conversation.isPrompted || holdsAnswer(call.adapter, transcript)
      ? { ...conversation, transcript }
      : null;
  if (!conversation.isPrompted) return null;
  // If tenure never found one, the program may keep it somewhere new, and is left to try.
  if (conversation.transcript === null) return conversation;
  throw new TenureError(
    'not-found',
    `the transcript of its conversation, ${conversation.transcript}, is gone`,
  );
}

export function resumes(task: Task, call: AgentCall | undefined): boolean {
  return (
    task.conversation === 'resume' &&
    task.kind === 'pty' &&
    !!call?.isAdapted &&
    call.adapter.canResume(call.args)
  );
}

/** The user may have opened an older conversation from inside the program, and not prompted it since. */
function holdsAnswer(adapter: Adapter, transcript: string): boolean {
  try {
    return new TranscriptReader(adapter, transcript).readNew().some(({ role }) => role === 'assistant');
  } catch (error) {
    if (error instanceof TenureError && error.code === 'unknown-transcript') return true;
    throw error;
  }
}

/** The program would only wait on a dialog. */
export function refuseIfOpenElsewhere({ adapter, home, id }: Conversation): void {
  const lock = ADAPTERS[adapter].conversationLock?.(home, id);
  const path = lock && ifPresent(() => fs.realpathSync.native(lock));
  const holder = path && listPids().find((pid) => readOpenFiles(pid)?.includes(path));
  if (holder) throw new TenureError('in-use', `its conversation ${id} is open in pid ${holder}`);
}
