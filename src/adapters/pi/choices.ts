import * as v from 'valibot';
import { asShape } from '../../base/json.js';
import type { RunningLaunch } from '../adapter.js';
import { hasOption } from '../options.js';
import { entriesOf, MARK } from './lines.js';
import { trustOf } from './settings.js';

/* What was chosen in the running program, as the extension has marked it. */

const RESPONSE = v.object({ message: v.object({ provider: v.string(), model: v.string() }) });

/** The options that would undo each choice at a resume. A model may come with a level. */
const OVERRIDES: Record<string, { options: string[]; what: string }> = {
  model: { options: ['--model'], what: 'a model' },
  thinking: { options: ['--thinking'], what: 'a thinking level' },
  name: { options: ['--name', '-n'], what: 'a name' },
};

function* choicesIn(transcript: string, sinceMs: number): Generator<[string, string]> {
  for (const line of entriesOf(transcript)) {
    const { data, timestamp = '' } = asShape(MARK, line) ?? {};
    if (data?.setting !== undefined && Date.parse(timestamp) >= sinceMs)
      yield [data.setting, data.value ?? ''];
  }
}

/** Those of `model` and `thinking` that are still as someone has chosen them. */
export function standingChoices(transcript: string): string[] {
  const chosen = new Map<string, string | undefined>();
  const current = new Map<string, unknown>();
  for (const line of entriesOf(transcript)) {
    const { setting, value } = asShape(MARK, line)?.data ?? {};
    if (setting !== undefined) chosen.set(setting, value);
    const response = asShape(RESPONSE, line)?.message;
    if (response) current.set('model', `${response.provider}/${response.model}`);
    if (line.type === 'model_change')
      current.set('model', `${String(line.provider)}/${String(line.modelId)}`);
    if (line.type === 'thinking_level_change') current.set('thinking', line.thinkingLevel);
  }
  return [...chosen].flatMap(([setting, value]) => (current.get(setting) === value ? setting : []));
}

export function heldInMemory({ transcripts, launchedAtMs, args, home }: RunningLaunch): string[] {
  const choices = new Map(transcripts.flatMap((path) => [...choicesIn(path, launchedAtMs)]));
  const isGiven = (options: string[]): boolean => !args || hasOption(args, ...options);
  const hasLevelInModel = !!args?.some((word, at) => args[at - 1] === '--model' && word.includes(':'));
  const undone = Object.entries(OVERRIDES).filter(
    ([setting, { options }]) =>
      choices.has(setting) && (isGiven(options) || (setting === 'thinking' && hasLevelInModel)),
  );
  const asked = choices.get('trust');
  return [
    ...undone.map(([, { what }]) => `${what} that its arguments would undo`),
    ...(choices.has('scope') ? ['a list of models that a resume may undo'] : []),
    ...(asked !== undefined && trustOf(args ?? [], home, asked) === undefined
      ? ['an answer about trust that is for this session only']
      : []),
  ];
}
