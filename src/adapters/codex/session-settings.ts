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
const LINE = v.object({ timestamp: v.string(), payload: v.object({ thread_settings: SETTINGS }) });

/** Its arguments and its files decide these at each launch, whatever a person has chosen since the last. */
export function sessionSettings({ transcripts, launchedAtMs, hasEarlyChoice }: RunningLaunch): string[] {
  return hasEarlyChoice || transcripts.some((path) => hasChanged(path, launchedAtMs))
    ? ['a model or permissions that were chosen since its launch']
    : [];
}

/** It records them with each turn, and at each change. */
function hasChanged(path: string, launchedAtMs: number): boolean {
  let [first, last]: (object | undefined)[] = [];
  for (const bytes of linesOf(path)) {
    const line = bytes.includes('"thread_settings_applied"')
      ? asShape(LINE, parseJsonObject(bytes.toString()))
      : undefined;
    if (!line || Date.parse(line.timestamp) < launchedAtMs) continue;
    last = line.payload.thread_settings;
    first ??= last;
  }
  return !isDeepStrictEqual(first, last);
}
