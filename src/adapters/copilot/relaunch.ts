import fs from 'node:fs';
import { tolerate } from '../../base/errors.js';
import type { Environment } from '../../spec/expand.js';
import type { Call, Past, Relaunch } from '../adapter.js';
import { type Argument, indexesOf, optionsNamed, optionValue } from '../options.js';
import { type CarriedSettings, wouldKeep } from '../terms.js';
import { ARGUMENTS } from './arguments.js';
import { type Event, eventsIn } from './events.js';
import { readSettings } from './settings.js';

/*
 * A resumed Copilot CLI goes back to its conversation's folder, and goes on with the model, mode, agent, permission mode
 * and limit that its transcript records, unless its arguments say otherwise. It takes all else from its arguments alone.
 */

const TITLE = 'Copilot CLI';
const WORKTREE = ['-w', '--worktree'];
/** It refuses these beside --resume. */
const ONLY_WHEN_NEW = ['--session-id', '-n', '--name'];

/** `setting` and `variable` say what a new conversation would get, and `usual` what it gets without them. */
const RESTATED: { option: string; setting?: string; variable?: string; usual?: string }[] = [
  { option: '--model', setting: 'model', variable: 'COPILOT_MODEL' },
  { option: '--reasoning-effort', setting: 'effortLevel' },
  { option: '--context', setting: 'contextTier', usual: 'default' },
  { option: '--auto-tier', setting: 'autoTier', variable: 'COPILOT_AUTO_TIER' },
  { option: '--mode', setting: 'defaultMode', usual: 'interactive' },
  { option: '--agent', usual: '' },
  { option: '--max-ai-credits' },
];

function argumentFor(option: string, parsed: Argument[]): string | undefined {
  const short = option === '--mode' ? optionsNamed(parsed, '--plan', '--autopilot')[0]?.name : undefined;
  return short ?? optionValue(parsed, option);
}

function variableFor(variable: string | undefined, environment: Environment): string | undefined {
  return (variable && environment.get(variable)) || undefined;
}

export function carriedSettings({ args, environment }: Call): CarriedSettings {
  const parsed = ARGUMENTS.parse(args);
  const restated = RESTATED.map(({ option, variable }): [string, string | undefined] => [
    option,
    argumentFor(option, parsed) ?? variableFor(variable, environment),
  ]);
  return {
    ...Object.fromEntries(restated),
    permissions: optionsNamed(parsed, '--allow-all', '--yolo', '--assisted-approval')[0]?.name ?? undefined,
    id: optionValue(parsed, '--session-id'),
    folder: JSON.stringify(optionsNamed(parsed, '-C', ...WORKTREE).map(({ name, values }) => [name, values])),
  };
}

export function relaunch(past: Past, call: Call, cwd: string): Relaunch {
  if (!past.isResumed) return { added: [], dropped: [] };
  const parsed = ARGUMENTS.parse(call.args);
  const now = carriedSettings(call);
  const settings = readSettings(past.conversation.home, cwd);
  if (past.changed.includes('id') && now.id !== undefined && now.id !== past.conversation.id)
    throw wouldKeep(TITLE, 'the id that its conversation had', 'put the old --session-id back');
  if (past.changed.includes('permissions') && now.permissions === undefined && skipsApprovals(past))
    throw wouldKeep(
      TITLE,
      'the permissions that its conversation had',
      'put the flag back, prompt "/allow-all off", and then take it out',
    );

  const restated = RESTATED.flatMap(({ option, setting = '', usual }) => {
    if (!past.changed.includes(option) || argumentFor(option, parsed) !== undefined) return [];
    const value = now[option] ?? settings(setting) ?? usual;
    if (value === undefined)
      throw wouldKeep(TITLE, `the ${option} that its conversation had`, 'name another');
    return `${option}=${value}`;
  });
  const place = placeOf(past, parsed, cwd);
  return {
    added: [...(past.isChosen ? [] : past.resumeWords), ...restated, ...place.added],
    dropped: [...indexesOf(optionsNamed(parsed, ...ONLY_WHEN_NEW)), ...place.dropped],
  };
}

function recorded({ conversation: { transcript } }: Past, ...types: string[]): Event[] {
  return transcript === null ? [] : [...eventsIn(transcript, types)].filter(({ agentId }) => !agentId);
}

function skipsApprovals(past: Past): boolean {
  const last = recorded(past, 'session.permissions_changed').at(-1)?.data;
  return last !== undefined && last.allowAllPermissionMode !== 'off' && last.mode !== 'manual';
}

/** Where the spec says, unless the conversation has moved by itself and the spec has not. */
function placeOf(past: Past, parsed: Argument[], cwd: string): Relaunch {
  const { conversation, changed, isChosen } = past;
  const { folder } = conversation;
  const worktree = optionsNamed(parsed, ...WORKTREE);
  const isSameSpec = conversation.cwd === cwd && !changed.includes('folder') && !changed.includes('command');
  const hasMoved = (): boolean =>
    worktree.length > 0 || recorded(past, 'session.context_changed').some(({ data }) => data.cwd === folder);
  if (!isChosen && isSameSpec && folder !== undefined && folderExists(folder) && hasMoved())
    return { added: ['-C', folder], dropped: indexesOf(worktree, optionsNamed(parsed, '-C')) };
  const isPlaced = optionValue(parsed, '-C') !== undefined || (isChosen && isSameSpec);
  return { added: isPlaced ? [] : ['-C', '.'], dropped: [] };
}

function folderExists(path: string): boolean {
  return tolerate(['ENOENT', 'ENOTDIR'], () => fs.statSync(path))?.isDirectory() ?? false;
}
