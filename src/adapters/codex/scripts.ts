import * as v from 'valibot';
import { asShape, parseJsonObject } from '../../base/json.js';
import type { RunningLaunch } from '../adapter.js';
import { linesOf } from '../transcript-file.js';

const STILL_RUNS = 'Script running with cell ID ';
const LINE = v.object({
  timestamp: v.string(),
  payload: v.object({
    call_id: v.string(),
    name: v.optional(v.string()),
    arguments: v.optional(v.string()),
    output: v.optional(v.union([v.string(), v.array(v.object({ text: v.optional(v.string()) }))])),
  }),
});

/** A script of the model's may outlast its turn. It runs inside the program, and only a wait for it shows its end. */
export function runningScripts({ transcripts, launchedAtMs }: RunningLaunch): string[] {
  return transcripts.flatMap((path) =>
    [...runningCells(path, launchedAtMs)].map((id) => `the script in cell ${id}`),
  );
}

function runningCells(path: string, launchedAtMs: number): Set<string> {
  const cells = new Set<string>();
  const waits = new Map<string, string>();
  for (const bytes of linesOf(path)) {
    if (!bytes.includes(cells.size > 0 ? '"call_id"' : STILL_RUNS)) continue;
    const line = asShape(LINE, parseJsonObject(bytes.toString()));
    if (!line || Date.parse(line.timestamp) < launchedAtMs) continue;
    const { call_id: callId, name, arguments: json = '', output } = line.payload;
    if (name === 'wait') waits.set(callId, String(parseJsonObject(json)?.cell_id));
    if (output === undefined) continue;
    const text = typeof output === 'string' ? output : (output[0]?.text ?? '');
    if (text.startsWith(STILL_RUNS)) cells.add(text.slice(STILL_RUNS.length).replace(/\s.*/s, ''));
    else if (!text.startsWith('aborted')) cells.delete(waits.get(callId) ?? '');
  }
  return cells;
}
