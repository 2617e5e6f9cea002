import { realPathIfPresent } from '../../base/files.js';
import type { Call, Past, Relaunch } from '../adapter.js';
import { type Argument, indexesOf, optionsNamed, optionValue } from '../options.js';
import { type CarriedSettings, wouldKeep } from '../terms.js';
import { standingChoices } from './choices.js';
import { readHeading } from './lines.js';
import { piArguments, readSettings, type Settings } from './settings.js';

/* A resumed Pi goes on with its conversation's folder, model, thinking level and tools, unless arguments name others. */

const TOOL_LIST = ['--tools', '-t'];
const NO_TOOLS = ['--no-tools', '-nt', '--no-builtin-tools', '-nbt'];
const USUAL_TOOLS = ['read', 'bash', 'edit', 'write'];
const FURTHER_TOOLS = ['grep', 'find', 'ls'];
const LEVEL = /:(off|minimal|low|medium|x?high|max)$/;
const USUAL_LEVEL = 'medium';

export function carriedSettings({ args }: Call): CarriedSettings {
  const parsed = piArguments.parse(args);
  const wordsOf = (...names: string[]): string | undefined =>
    optionsNamed(parsed, ...names)
      .flatMap(({ name, values }) => [name, ...values])
      .join('\0') || undefined;
  return {
    model: wordsOf('--model', '--provider', '--models'),
    thinking: levelOf(parsed),
    tools: wordsOf(...TOOL_LIST, ...NO_TOOLS, '--exclude-tools', '-xt'),
    source: wordsOf('--fork'),
  };
}

function levelOf(parsed: Argument[]): string | undefined {
  return optionValue(parsed, '--thinking') ?? LEVEL.exec(optionValue(parsed, '--model') ?? '')?.[1];
}

export function relaunch(past: Past, call: Call, cwd: string): Relaunch {
  const { conversation, changed, isResumed, isChosen } = past;
  if (!isResumed) return { added: [], dropped: [] };
  const parsed = piArguments.parse(call.args);
  const forks = optionsNamed(parsed, '--fork');
  if (forks.length > 0 && changed.includes('source'))
    throw wouldKeep('Pi', 'its conversation, and not the one that --fork names', 'take --fork out');
  const resets = resetsFor(past, parsed, () => readSettings(call, cwd));
  if (isChosen) return resets;
  // Only a fork can work in another folder. Given a path that is gone, Pi would start afresh in silence.
  const isFork = mustMove(past, cwd);
  return {
    added: [isFork ? '--fork' : '--session', conversation.transcript ?? conversation.id, ...resets.added],
    dropped: [...indexesOf(forks), ...resets.dropped],
    isFork,
  };
}

/** It may work outside its workspace for a reason, such as a `cd` in its command. That holds while those stay the same. */
function mustMove({ conversation, changed }: Past, cwd: string): boolean {
  const began = (conversation.transcript && readHeading(conversation.transcript)?.cwd) || conversation.cwd;
  const folder = realPathIfPresent(began);
  if (folder === undefined || conversation.cwd !== cwd) return true;
  return changed.includes('command') || (folder !== realPathIfPresent(cwd) && changed.includes('wrapper'));
}

/** The arguments that bring back what a new conversation would have, for each setting that the spec has ceased to give. */
function resetsFor({ conversation, changed }: Past, parsed: Argument[], settings: () => Settings): Relaunch {
  const isDue = (setting: string, given: string | undefined): boolean =>
    changed.includes(setting) &&
    given === undefined &&
    !(conversation.transcript !== null && standingChoices(conversation.transcript).includes(setting));
  const tools = changed.includes('tools') ? resetTools(parsed, settings) : undefined;
  return {
    added: [
      ...(isDue('model', optionValue(parsed, '--model')) ? ['--model', usualModel(parsed, settings())] : []),
      ...(isDue('thinking', levelOf(parsed))
        ? ['--thinking', settings().defaultThinkingLevel ?? USUAL_LEVEL]
        : []),
      ...(tools?.added ?? []),
    ],
    dropped: tools?.dropped ?? [],
  };
}

function usualModel(
  parsed: Argument[],
  { defaultProvider, defaultModel, enabledModels = [] }: Settings,
): string {
  const scope = optionValue(parsed, '--models')?.split(/\s*,\s*/) ?? enabledModels;
  const model = `${defaultProvider}/${defaultModel}`;
  const isInScope = scope.length === 0 || scope.some((one) => one === model || one === defaultModel);
  if (defaultProvider && defaultModel && isInScope) return model;
  throw wouldKeep('Pi', 'the model that its conversation had', 'name one with --model');
}

/** A list of plain names replaces the conversation's tools. One of `+name` and `-name` only edits them. */
function resetTools(parsed: Argument[], settings: () => Settings): Relaunch | undefined {
  const own = optionValue(parsed, ...TOOL_LIST);
  if (optionsNamed(parsed, ...NO_TOOLS).length > 0 || (own !== undefined && !/^\s*[+-]/.test(own)))
    return undefined;
  const { defaultTools = USUAL_TOOLS } = settings();
  const isEdit = defaultTools.some((name) => /^[+-]/.test(name));
  const edits = [
    ...[...USUAL_TOOLS, ...FURTHER_TOOLS].map((name) => `-${name}`),
    ...(isEdit ? USUAL_TOOLS : defaultTools).map((name) => `+${name}`),
    ...(isEdit ? defaultTools : []),
    ...(own === undefined ? [] : [own]),
  ];
  return { added: ['--tools', edits.join()], dropped: indexesOf(optionsNamed(parsed, ...TOOL_LIST)) };
}
