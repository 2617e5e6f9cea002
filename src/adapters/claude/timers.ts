import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { ifPresent, TenureError } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import type { RunningLaunch } from '../adapter.js';
import { linesOf } from '../transcript-file.js';
import { subagentsFolder } from './conversations.js';

const TOOLS = ['CronCreate', 'CronDelete', 'ScheduleWakeup'];
// If a round of /loop sets no time for the next, the program sets one itself, about 20 minutes later.
const LOOP_LINGERS_MS = 30 * 60_000;
// A timer fires only between turns, and not on the dot.
const LATE_MS = 60_000;
const WAKEUP = 'wakeup';

const INPUT = v.object({ id: v.optional(v.unknown()), stop: v.optional(v.unknown()) });
const BLOCK = v.object({
  id: v.optional(v.string()),
  name: v.optional(v.string()),
  input: v.fallback(INPUT, {}),
  tool_use_id: v.optional(v.string()),
  is_error: v.optional(v.boolean()),
});
const RESULT = v.object({
  id: v.optional(v.string()),
  recurring: v.optional(v.boolean()),
  nextFireAt: v.nullish(v.number()),
  maxAgeMs: v.nullish(v.number()),
  scheduledFor: v.nullish(v.number()),
  outsideLoop: v.optional(v.boolean()),
});
const LINE = v.object({
  timestamp: v.string(),
  message: v.object({ content: v.array(BLOCK) }),
  toolUseResult: v.fallback(RESULT, {}),
});
const STORED_JOBS = v.object({ tasks: v.array(v.object({ id: v.string() })) });

/** It keeps its timers in memory, and neither its screen nor its reports tell of them. */
export function timers({ transcripts, folders }: RunningLaunch): string[] {
  const lastsUntilMs = new Map<string, number>();
  for (const transcript of transcripts) {
    const folder = subagentsFolder(transcript);
    const helpers = listFolder(folder).flatMap((name) => (name.endsWith('.jsonl') ? join(folder, name) : []));
    for (const path of [...helpers, transcript]) readTimers(path, lastsUntilMs);
  }
  const pending = [...lastsUntilMs].flatMap(([id, untilMs]) => (untilMs + LATE_MS > Date.now() ? id : []));
  return [...new Set([...pending, ...folders.flatMap(storedJobsIn)])].map((id) =>
    id === WAKEUP ? 'a timer to wake itself' : `the cron job ${id}`,
  );
}

/** One whose end is not known lasts for ever. */
function readTimers(path: string, lastsUntilMs: Map<string, number>): void {
  const calls = new Map<string, v.InferOutput<typeof BLOCK>>();
  for (const bytes of linesOf(path)) {
    if (![...TOOLS, ...calls.keys()].some((word) => bytes.includes(`"${word}"`))) continue;
    const line = asShape(LINE, parseJsonObject(bytes.toString()));
    for (const block of line?.message.content ?? []) {
      if (block.id !== undefined && TOOLS.includes(block.name ?? '')) calls.set(block.id, block);
      const callId = block.tool_use_id ?? '';
      const call = calls.get(callId);
      calls.delete(callId);
      if (!line || !call || block.is_error) continue;
      const { id, recurring, nextFireAt, maxAgeMs, scheduledFor, outsideLoop } = line.toolUseResult;
      if (call.name === 'CronDelete') lastsUntilMs.delete(String(call.input.id));
      else if (call.name === 'CronCreate') {
        const lastAtMs = recurring ? maxAgeMs && Date.parse(line.timestamp) + maxAgeMs : nextFireAt;
        lastsUntilMs.set(id ?? callId, lastAtMs || Infinity);
      } else if (call.input.stop === true) lastsUntilMs.delete(WAKEUP);
      else lastsUntilMs.set(WAKEUP, (scheduledFor ?? Infinity) + (outsideLoop ? 0 : LOOP_LINGERS_MS));
    }
  }
}

/** These outlast the program, but fire only while it runs. */
function storedJobsIn(folder: string): string[] {
  const path = join(folder, '.claude/scheduled_tasks.json');
  const text = ifPresent(() => fs.readFileSync(path, 'utf8'));
  const stored = text === undefined ? { tasks: [] } : asShape(STORED_JOBS, parseJsonObject(text));
  if (!stored) throw new TenureError('io', `${path} is in a form that tenure does not know`);
  return stored.tasks.map(({ id }) => id);
}
