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
  payload: v.object({ ...SETTINGS.entries, thread_settings: v.optional(SETTINGS) }),
});

/** Its arguments and its files decide these at each launch, whatever a person has chosen since the last. */
export function sessionSettings({ transcripts, launchedAtMs }: RunningLaunch): string[] {
  return transcripts.some((path) => hasChanged(path, launchedAtMs))
    ? ['a model or permissions that were chosen since its launch']
    : [];
}

/** It records them with each turn, and at each change. A change before the first turn has nothing to be equal to. */
function hasChanged(path: string, launchedAtMs: number): boolean {
  let [first, last]: (object | undefined)[] = [];
  for (const bytes of linesOf(path)) {
    if (!bytes.includes('"thread_settings_applied"') && (last || !bytes.includes('"turn_context"'))) continue;
    const line = asShape(LINE, parseJsonObject(bytes.toString()));
    if (!line || Date.parse(line.timestamp) < launchedAtMs) continue;
    const { thread_settings: applied, ...ofTurn } = line.payload;
    if (line.type === 'turn_context' && !last) first = last = ofTurn;
    else last = applied ?? last;
  }
  return !isDeepStrictEqual(first, last);
}
