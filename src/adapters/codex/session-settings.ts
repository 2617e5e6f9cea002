import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { asShape, parseJsonObject } from '../../base/json.js';
import type { RunningLaunch } from '../adapter.js';
import { linesOf } from '../transcript-file.js';

const SETTINGS = v.object({
  model: v.optional(v.unknown()),
  approval_policy: v.optional(v.unknown()),
  approvals_reviewer: v.optional(v.unknown()),
  permission_profile: v.optional(v.unknown()),
});
const LINE = v.object({
  type: v.string(),
  timestamp: v.string(),
  payload: v.object({ thread_settings: v.optional(SETTINGS) }),
});

/** Its arguments and its files decide these at each launch, whatever a person has chosen since the last. */
export function sessionSettings({ transcripts, launchedAtMs }: RunningLaunch): string[] {
  return transcripts.some((path) => hasChanged(path, launchedAtMs))
    ? ['a model or permissions that were chosen since its launch']
    : [];
}

/** It records them after a launch's first turn has begun, and at each change. */
function hasChanged(path: string, launchedAtMs: number): boolean {
  let [first, last]: (object | undefined)[] = [];
  let isFirstDue = false;
  let hasBegun = false;
  for (const bytes of linesOf(path)) {
    if (!bytes.includes('"thread_settings_applied"') && (hasBegun || !bytes.includes('"turn_context"')))
      continue;
    const line = asShape(LINE, parseJsonObject(bytes.toString()));
    if (!line) continue;
    const isOwn = Date.parse(line.timestamp) >= launchedAtMs;
    if (line.type === 'turn_context') isFirstDue = isOwn;
    else if (line.payload.thread_settings) {
      last = line.payload.thread_settings;
      if (!isOwn || isFirstDue) first = last;
      isFirstDue = false;
    }
    hasBegun ||= isOwn;
  }
  return !isDeepStrictEqual(first, last);
}
