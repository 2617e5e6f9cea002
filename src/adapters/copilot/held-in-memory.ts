import * as v from 'valibot';
import type { RunningLaunch } from '../adapter.js';
import { optionValue } from '../options.js';
import { TranscriptReader } from '../transcript-reader.js';
import { TurnLog } from '../turn-log.js';
import { ARGUMENTS } from './arguments.js';
import { type Event, eventsIn } from './events.js';
import { readTranscriptLine } from './transcript.js';

const TYPES = [
  'session.schedule_created',
  'session.schedule_cancelled',
  'session.model_change',
  'session.session_limits_changed',
  'subagent.selected',
  'subagent.deselected',
  'subagent.started',
  'subagent.completed',
  'permission.completed',
];
const FOR_SESSION = v.object({ kind: v.literal('approved-for-session') });

export function heldInMemory({ transcripts, launchedAtMs, args, hasOtherMode }: RunningLaunch): string[] {
  const histories = transcripts.map((path) => [...eventsIn(path, TYPES)]);
  const recent = histories.flat().filter(({ timestamp }) => Date.parse(timestamp) >= launchedAtMs);
  const own = recent.filter(({ agentId }) => agentId === undefined);
  const held = {
    'a scheduled prompt': histories.some(hasSchedule),
    'a subagent that it can still write to': hasSubagent(recent),
    'a turn in a conversation that is out of sight':
      transcripts.length > 1 && transcripts.some((path) => hasOpenTurn(path, launchedAtMs)),
    'an approval for this session only': recent.some(({ data }) => v.is(FOR_SESSION, data.result)),
    // Its arguments and its variables would win over these.
    'a mode that was chosen since its launch': hasOtherMode,
    'a model or a limit that was chosen since its launch': own.some(
      ({ type, data }) =>
        (type === 'session.model_change' && data.source !== 'startup') ||
        type === 'session.session_limits_changed',
    ),
    'a custom agent that was chosen since its launch': hasOtherAgent(own, args),
  };
  return Object.entries(held).flatMap(([what, isHeld]) => (isHeld ? what : []));
}

/** A resume sets them again, but none fires meanwhile. */
function hasSchedule(events: Event[]): boolean {
  const schedules = new Set<unknown>();
  for (const { type, data } of events)
    if (type === 'session.schedule_created') schedules.add(data.id);
    else if (type === 'session.schedule_cancelled') schedules.delete(data.id);
  return schedules.size > 0;
}

/** One in the background stays for further messages when it has answered. No resume brings it back. */
function hasSubagent(events: Event[]): boolean {
  const stopped = new Set(events.filter(({ data }) => data.cancelled === true).map(({ agentId }) => agentId));
  return events.some(({ data, agentId }) => data.executionMode === 'background' && !stopped.has(agentId));
}

function hasOpenTurn(transcript: string, sinceMs: number): boolean {
  const log = new TurnLog();
  for (const item of new TranscriptReader({ name: 'copilot', readTranscriptLine }, transcript).newItems())
    if (Date.parse(item.at ?? '') >= sinceMs) log.add(item);
  return log.open !== undefined;
}

function hasOtherAgent(events: Event[], args: RunningLaunch['args']): boolean {
  const last = events.findLast(({ type }) => type === 'subagent.selected' || type === 'subagent.deselected');
  const named = args && optionValue(ARGUMENTS.parse(args), '--agent');
  return last !== undefined && named !== undefined && named !== last.data.agentName;
}
