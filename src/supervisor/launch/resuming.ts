import fs from 'node:fs';
import type { Call, Relaunch } from '../../adapters/adapter.js';
import { adapterCalled } from '../../adapters/adapters.js';
import type { Conversation } from '../../adapters/conversation.js';
import {
  readConversation,
  transcriptOf,
  type TaskName,
  withLatestPart,
} from '../../adapters/conversations.js';
import { partsOf } from '../../adapters/history.js';
import { keepTranscript, wholeTranscript } from '../../adapters/kept-transcript.js';
import type { FirstPrompt } from '../../adapters/profile/arguments.js';
import { type AgentCall, recognise } from '../../adapters/recognise.js';
import { digestOf, type LaunchTerms, newTerms, withSettings } from '../../adapters/terms.js';
import { holdsMessage, promptsIn } from '../../adapters/transcript-reader.js';
import { TenureError } from '../../base/errors.js';
import { randomName, realPathIfPresent } from '../../base/files.js';
import type { Site } from '../../catalog/paths.js';
import { readOpenFiles } from '../../platform/invocation.js';
import { listPids } from '../../platform/proc.js';
import { findProgram } from '../../platform/programs.js';
import type { Environment } from '../../spec/expand.js';
import type { Task } from '../../spec/types.js';
import type { Unadapted } from './context.js';

/** How a launch goes on from the task's earlier ones. */
export interface Continuation extends Relaunch {
  /** Null for a new conversation. */
  resumed: Conversation | null;
  terms: LaunchTerms;
}

/** Throws if a conversation is due, and cannot be had as the spec now describes it. */
export async function planContinuation(
  { site, busId, task, cwd, isDryRun }: Unadapted,
  call: AgentCall,
  environment: Environment,
): Promise<Continuation> {
  const { adapter, args } = call;
  const name = { busId, task: task.name };
  const last = lastConversation(site, name, task, call);
  const transcript = last && wholeTranscript(site, name, last);
  // Under an earlier release, a task that did not ask to resume had no need of its transcript.
  const isForgone = !last?.terms && !task.asksToResume && transcript === undefined;
  const resumed = last && resumes(task, call) && !isForgone && isBegun(last, transcript) ? last : null;
  const earlier = last?.terms ?? newTerms();

  const prompt = call.isExact ? adapter.firstPrompt(args) : undefined;
  const given =
    last && (prompt ? [prompt] : possiblePrompts(args)).find(wasGiven(last, transcript, !!prompt));
  const promptAt = (prompt ?? given)?.indexes ?? [];
  const wrapped = wrapperArguments(call, environment, cwd, task);
  const own: Call = {
    args: [...args.filter((_, index) => !promptAt.includes(index)), ...wrapped.args],
    environment,
  };
  // A quoted `$(cat task.md)` is a prompt, and sets nothing.
  const isKnown = call.unknownAt.every((index) => promptAt.includes(index));
  const terms = withSettings(earlier, {
    ...(await adapter.carriedSettings(own, cwd, adapter.home(environment))),
    command: call
      .withArguments([], [...args.keys()])
      .join(' ')
      .replace(/\s+/g, ' '),
    // What tenure cannot see counts as changed at every launch.
    shell: isKnown || call.wrapper !== undefined ? undefined : randomName(),
    wrapper: call.wrapper === undefined || (isKnown && wrapped.isKnown) ? undefined : randomName(),
  });
  // Nothing says what an earlier release launched it with.
  const changed = last?.terms ? terms.changed : ['arguments', 'unrecorded'];

  const isChosen = choosesConversation(task, call);
  const past = last && {
    conversation: { ...last, transcript: transcript ?? null },
    changed,
    isResumed: !!resumed || isChosen,
    isChosen,
    // Only a shell can tell the text of `$(cat task.md)`.
    duePrompt: given || promptAt.some((index) => call.unknownAt.includes(index)) ? undefined : prompt,
    resumeWords: (adapter.profile.resume ?? []).map((word) =>
      word.replace(/\{(id|folder)\}/g, (_, name) => (name === 'id' ? last.id : cwd)),
    ),
  };
  const relaunch =
    past && (resumes(task, call) || isChosen)
      ? adapter.relaunch(past, { args: [...args, ...wrapped.args], environment }, cwd)
      : { added: [], dropped: [] };
  if (resumed && !isDryRun) {
    refuseIfOpenElsewhere(resumed);
    if (transcript !== undefined && transcript !== resumed.transcript) keepTranscript(site, name, resumed);
  }
  const stored = past?.isResumed && !isDryRun && adapter.bringConversation && last && transcriptOf(last);
  if (past && stored) adapter.bringConversation?.(past.conversation, stored, cwd);
  return {
    ...relaunch,
    dropped: [...relaunch.dropped, ...(given?.indexes ?? [])],
    resumed,
    terms: {
      ...terms,
      changed: past?.isResumed && !relaunch.isFork ? changed : [],
      givenPrompt: given ? digestOf(terms, given.text) : terms.givenPrompt,
      duePrompt: prompt && !given ? digestOf(terms, prompt.text) : null,
      isFork: relaunch.isFork ?? false,
    },
  };
}

export function resumes(task: Task, call: AgentCall | undefined): boolean {
  return (
    goesOn(task) &&
    !!call?.isAdapted &&
    !call.adapter.lacks.resume &&
    call.adapter.arguments.canResume(call.args)
  );
}

function choosesConversation(task: Task, call: AgentCall): boolean {
  return goesOn(task) && call.adapter.arguments.choosesConversation(call.args);
}

function goesOn({ conversation, kind }: Task): boolean {
  return conversation === 'resume' && kind === 'pty';
}

/** Arguments that choose the conversation themselves need it too, for its settings and its first prompt. */
function lastConversation(site: Site, name: TaskName, task: Task, call: AgentCall): Conversation | undefined {
  const isNeeded =
    resumes(task, call) ||
    choosesConversation(task, call) ||
    (goesOn(task) && call.adapter.firstPrompt(call.args));
  const last = isNeeded ? readConversation(site, name) : undefined;
  return last && !last.hasEnded && last.adapter === call.adapter.name ? withLatestPart(last) : undefined;
}

function isBegun(conversation: Conversation, transcript: string | undefined): boolean {
  if (transcript !== undefined) {
    if (adapterCalled(conversation.adapter).isResumable?.(transcript) === false) return false;
    const parts = partsOf(conversation, transcript);
    // The user may have opened or forked an older conversation from inside the program, and not prompted it since.
    return (
      conversation.isPrompted ||
      parts.some(({ path, bytes }) => holdsMessage(adapterCalled(conversation.adapter), path, bytes))
    );
  }
  // If tenure never found one, the program may keep it somewhere new, and is left to try.
  if (!conversation.isPrompted || conversation.transcript === null) return conversation.isPrompted;
  throw new TenureError(
    'not-found',
    `the transcript of its conversation, ${conversation.transcript}, is gone`,
  );
}

/** Where the prompt's place is not known, as among a wrapper's arguments. A single word after an option is its value. */
function possiblePrompts(args: readonly string[]): FirstPrompt[] {
  return args.flatMap((text, index) => {
    const before = args[index - 1] ?? '';
    if (before === '--') return { text, indexes: [index - 1, index] };
    return before.startsWith('-') && !/\s/.test(text) ? [] : { text, indexes: [index] };
  });
}

function wasGiven(
  last: Conversation,
  transcript: string | undefined,
  isSurelyPrompt: boolean,
): (prompt: FirstPrompt) => boolean {
  return ({ text }) => {
    if (last.terms && last.terms.givenPrompt === digestOf(last.terms, text)) return true;
    // An earlier release gave it at every launch.
    if (!last.terms && isSurelyPrompt) return transcript !== undefined && isBegun(last, transcript);
    if (transcript === undefined || (last.terms && !isSurelyPrompt) || !isBegun(last, transcript))
      return false;
    // The keeper may have died before it could note it.
    for (const { path, bytes } of partsOf(last, transcript))
      for (const said of promptsIn(adapterCalled(last.adapter), path, bytes)) {
        if (said.trim() === text.trim()) return true;
        if (!isSurelyPrompt) return false;
      }
    return false;
  };
}

/** The program would only wait on a dialog. */
function refuseIfOpenElsewhere({ adapter, home, id }: Conversation): void {
  const lock = adapterCalled(adapter).conversationLock?.(home, id);
  const path = lock && realPathIfPresent(lock);
  const holder = path && listPids().find((pid) => readOpenFiles(pid)?.includes(path));
  if (holder) throw new TenureError('in-use', `its conversation ${id} is open in pid ${holder}`);
}

const LARGEST_SCRIPT_BYTES = 64 * 1024;

/** The arguments that a wrapper adds, as far as it is a shell script that spells them out. */
function wrapperArguments(
  { wrapper, adapter }: AgentCall,
  environment: Environment,
  cwd: string,
  { profiles }: Task,
): { args: string[]; isKnown: boolean } {
  if (wrapper === undefined) return { args: [], isKnown: true };
  const path = findProgram(wrapper, environment.get('PATH'), cwd);
  const text = path && fs.statSync(path).size <= LARGEST_SCRIPT_BYTES ? fs.readFileSync(path, 'utf8') : '';
  const command = /^#!.*sh\b/.test(text) ? text.replaceAll(/"\$(@|\{@\})"/g, '') : '';
  const inner = recognise({ command }, null, environment, profiles);
  if (inner?.adapter.name !== adapter.name) return { args: [], isKnown: false };
  return { args: inner.args, isKnown: inner.unknownAt.length === 0 };
}
