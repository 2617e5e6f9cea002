import fs from 'node:fs';
import { join, resolve } from 'node:path';
import * as v from 'valibot';
import type { TenureError } from '../../base/errors.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import type { Call, Past, Relaunch } from '../adapter.js';
import { type Argument, indexesOf, operandsOf, optionsNamed, optionValue } from '../options.js';
import type { FirstPrompt } from '../profile/arguments.js';
import { readNamedFile } from '../program-files.js';
import { type CarriedSettings, wouldKeep } from '../terms.js';
import { CLAUDE_ARGUMENTS, CLOUD_OPTIONS } from './arguments.js';

/*
 * A resumed Claude Code goes on with the model, permission mode, agent, worktree and system prompt that its transcript
 * records, unless its arguments say otherwise. It takes all else from its arguments alone.
 */

const WORKTREE = ['-w', '--worktree'];
const BYPASS = 'bypassPermissions';
const NO_DEFAULT_MODE = /^(acceptEdits|dontAsk|plan)$/;

const text = v.fallback(v.optional(v.string()), undefined);
const SETTINGS = v.object({
  model: text,
  agent: text,
  env: v.fallback(v.optional(v.object({ ANTHROPIC_MODEL: text })), undefined),
  permissions: v.fallback(v.optional(v.object({ defaultMode: text })), undefined),
});
type Settings = v.InferOutput<typeof SETTINGS>;

function toSettings(json: string | undefined): Settings {
  return asShape(SETTINGS, parseJsonObject(json ?? '')) ?? {};
}

function givenSettings(parsed: Argument[], cwd: string): string | undefined {
  const value = optionValue(parsed, '--settings');
  return value === undefined || value.trimStart().startsWith('{')
    ? value
    : readNamedFile(resolve(cwd, value));
}

export function firstPrompt(args: readonly string[]): FirstPrompt | undefined {
  const parsed = CLAUDE_ARGUMENTS.parse(args);
  const operands = operandsOf(parsed);
  const isAlwaysNew = optionsNamed(parsed, '--fork-session', ...CLOUD_OPTIONS).length > 0;
  if (!operands[0] || isAlwaysNew || !CLAUDE_ARGUMENTS.isInteractive(args)) return undefined;
  // It ignores further operands, one of which would otherwise become the prompt.
  return { text: operands[0].values.join(), indexes: indexesOf(operands, optionsNamed(parsed, '--')) };
}

export function carriedSettings({ args, environment }: Call, cwd: string): CarriedSettings {
  const parsed = CLAUDE_ARGUMENTS.parse(args);
  const json = givenSettings(parsed, cwd);
  const given = toSettings(json);
  const mode = optionValue(parsed, '--permission-mode') ?? given.permissions?.defaultMode;
  const prompts = optionsNamed(parsed, '--system-prompt-file', '--append-system-prompt-file').map(
    ({ values: [path = ''] }) => readNamedFile(resolve(cwd, path)),
  );
  return {
    arguments: JSON.stringify([args, json, prompts]),
    model:
      optionValue(parsed, '--model') ??
      given.env?.ANTHROPIC_MODEL ??
      (environment.get('ANTHROPIC_MODEL') || given.model),
    // This is the one mode that a resume does not bring back.
    mode: mode === BYPASS ? undefined : mode,
    agent: optionValue(parsed, '--agent') ?? given.agent,
    worktree: optionsNamed(parsed, ...WORKTREE)[0]?.values.join(),
    id: optionValue(parsed, '--session-id'),
  };
}

export function relaunch(past: Past, call: Call, cwd: string): Relaunch {
  const parsed = CLAUDE_ARGUMENTS.parse(call.args);
  const worktree = sameWorktree(past, parsed);
  if (!past.isResumed) return worktree;

  const { conversation, changed } = past;
  const now = carriedSettings(call, cwd);
  const added = [...(past.isChosen ? [] : past.resumeWords), ...worktree.added];
  const restate = (option: string, value: string): void => {
    if (optionValue(parsed, option) === undefined) added.push(`${option}=${value}`);
  };
  if (changed.includes('id') && now.id !== undefined && now.id !== conversation.id)
    throw keeps('id', 'put the old --session-id back');
  if (changed.includes('worktree') && now.worktree === undefined && worktreeName(past) !== undefined)
    throw keeps('worktree', 'put --worktree back');
  // What is restated comes before the words that a shell makes, which win. A wrapper's own would lose.
  const isUnseen = changed.includes('unrecorded') || changed.includes('shell');
  const recorded = isUnseen ? recordedSettings(past) : undefined;
  const lostAgent = changed.includes('shell') ? undefined : recorded?.agent;
  const users = (): Settings[] => usersSettings(past, cwd);
  if (changed.includes('agent') || (lostAgent && !users().some(({ agent }) => agent))) {
    if (now.agent === undefined) throw keeps('agent', 'name one with --agent');
    restate('--agent', now.agent);
  }
  if (optionsNamed(parsed, '--dangerously-skip-permissions').length === 0) {
    const mode =
      optionValue(parsed, '--permission-mode') ??
      toSettings(givenSettings(parsed, cwd)).permissions?.defaultMode;
    // Its default depends on the release and the account, and a guess could allow more than the user does.
    if (changed.includes('mode') && mode === undefined && !changed.includes('shell'))
      throw keeps('permission mode', 'name one, such as --permission-mode manual');
    // A person may have chosen the recorded one, so it is no reason to hold. `default` asks before it acts.
    if (changed.includes('mode') || NO_DEFAULT_MODE.test(recorded?.mode ?? '')) {
      const usersMode = users().find(({ permissions }) => permissions?.defaultMode)?.permissions?.defaultMode;
      restate('--permission-mode', mode ?? usersMode ?? 'default');
    }
  }
  if (changed.includes('model') || recorded) {
    const model = now.model ?? usersModel(parsed, users());
    if (model !== undefined) restate('--model', model);
    else if (changed.includes('model')) throw keeps('model', 'name one, such as --model default');
  }
  return {
    added,
    addedIfListed: ['arguments', 'shell', 'wrapper'].some((name) => changed.includes(name))
      ? ['--system-prompt-snapshot=off']
      : [],
    dropped: [...worktree.dropped, ...indexesOf(optionsNamed(parsed, '--session-id'))],
  };
}

function keeps(what: string, remedy: string): TenureError {
  return wouldKeep('Claude Code', `the ${what} that its conversation had`, remedy);
}

function worktreeName({ conversation: { folder, cwd } }: Past): string | undefined {
  return folder === cwd ? undefined : /.*\/\.claude\/worktrees\/([^/]+)/s.exec(folder ?? '')?.[1];
}

/** Without a name, `--worktree` makes another one each time. */
function sameWorktree(past: Past, parsed: Argument[]): Relaunch {
  const nameless = optionsNamed(parsed, ...WORKTREE).filter(({ values }) => values.length === 0);
  const name = worktreeName(past);
  if (nameless.length === 0) return { added: [], dropped: [] };
  if (name !== undefined) return { added: [`--worktree=${name}`], dropped: indexesOf(nameless) };
  // If its name is not known, a resume without the option finds the way back by itself.
  const { folder, cwd } = past.conversation;
  const dropped = past.isResumed && folder !== cwd ? indexesOf(nameless, optionsNamed(parsed, '--tmux')) : [];
  return { added: [], dropped };
}

/** The last that its transcript names. Quotes in what was said are escaped there, and so cannot match. */
function recordedSettings({
  conversation: { transcript },
}: Past): Record<'mode' | 'agent', string | undefined> {
  const bytes = transcript === null ? Buffer.alloc(0) : fs.readFileSync(transcript);
  const last = (key: string): string | undefined => {
    const at = bytes.lastIndexOf(`"${key}":"`);
    return at < 0 ? undefined : bytes.toString('utf8', at, at + 200).split('"')[3];
  };
  return { mode: last('permissionMode'), agent: last('agentSetting') };
}

/** The one that counts most comes first. */
function usersSettings({ conversation: { home } }: Past, cwd: string): Settings[] {
  return [
    '/etc/claude-code/managed-settings.json',
    join(cwd, '.claude/settings.local.json'),
    join(cwd, '.claude/settings.json'),
    join(home, 'settings.json'),
  ].map((path) => toSettings(readNamedFile(path)));
}

/** The model that a new conversation would get. Undefined if these files alone do not decide that. */
function usersModel(parsed: Argument[], files: Settings[]): string | undefined {
  const isChosenElsewhere =
    optionsNamed(parsed, '--agent', '--setting-sources', '--restricted').length > 0 ||
    files.some(({ agent }) => agent !== undefined);
  const named = [...files.map(({ env }) => env?.ANTHROPIC_MODEL), ...files.map(({ model }) => model)];
  return isChosenElsewhere ? undefined : (named.find(Boolean) ?? 'default');
}
