import * as v from 'valibot';
import { asShape, parseJsonObject } from '../../base/json.js';
import type { RunningLaunch } from '../adapter.js';
import { linesOf } from '../transcript-file.js';

const LINE = v.object({
  timestamp: v.string(),
  content: v.optional(v.string()),
  message: v.optional(v.object({ content: v.string() })),
});
/** By the command that changes a setting, the options that would set it again at a resume. */
const OVERRIDES = new Map([
  ['/model', /^--(model|settings)/],
  ['/effort', /^--(effort|settings)/],
  ['/fast', /^--settings/],
]);
const SETS_MODE = /^--(permission-mode|settings|[a-z-]*skip-permissions)/;

/** What has been set in this launch, and would be otherwise in the next. */
export function sessionSettings({ transcripts, launchedAtMs, args, hasOtherMode }: RunningLaunch): string[] {
  const isGiven = (option: RegExp | undefined): boolean =>
    !!option && (args?.some((word) => option.test(word)) ?? true);
  const commands = new Set(transcripts.flatMap((path) => [...commandsSince(path, launchedAtMs)]));
  return [
    ...(hasOtherMode && isGiven(SETS_MODE) ? ['a permission mode that its arguments would undo'] : []),
    ...[...commands].flatMap((name) =>
      name === '/add-dir' || isGiven(OVERRIDES.get(name))
        ? `a setting from ${name} that a resume would undo`
        : [],
    ),
  ];
}

function* commandsSince(path: string, sinceMs: number): Generator<string> {
  for (const bytes of linesOf(path)) {
    const line = bytes.includes('<command-name>')
      ? asShape(LINE, parseJsonObject(bytes.toString()))
      : undefined;
    const name = /^<command-name>(.*?)</.exec(line?.content ?? line?.message?.content ?? '')?.[1];
    if (line && name !== undefined && Date.parse(line.timestamp) >= sinceMs) yield name;
  }
}
