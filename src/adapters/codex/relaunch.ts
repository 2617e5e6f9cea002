import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { inspect } from 'node:util';
import { ifPresent, TenureError } from '../../base/errors.js';
import type { Call, Past, Relaunch } from '../adapter.js';
import { hasOption, indexesOf, operandsOf, optionsNamed, optionValue } from '../options.js';
import type { FirstPrompt } from '../profile/arguments.js';
import { readNamedFile } from '../program-files.js';
import { type CarriedSettings, wouldKeep } from '../terms.js';
import { CODEX_ARGUMENTS, IMAGE_OPTIONS, REMOTE_OPTIONS } from './arguments.js';
import { readHeading } from './conversations.js';

/*
 * A resumed Codex goes on with the sandbox, approvals, folders, model, provider and more that its conversation had,
 * and no argument says "the default". A fork has the same history and takes them all anew. Only instructions stay.
 */

const INSTRUCTIONS = ['developer_instructions', 'model_instructions_file', 'instructions'];
/** What its own files can say that a conversation keeps. Codex writes other keys there itself. */
const KEPT_KEYS =
  /^(sandbox_|approval|default_permissions$|permissions$|model$|model_(provider|reasoning_effort)$)/;
const FORKS_FOR = ['arguments', 'files', 'shell', 'wrapper'];
const FOLDER = ['-C', '--cd'];

export function firstPrompt(args: readonly string[]): FirstPrompt | undefined {
  const command = CODEX_ARGUMENTS.commandOf(args);
  const isNew = command === undefined ? hasOption(args, ...REMOTE_OPTIONS) : command !== 'resume';
  const parsed = CODEX_ARGUMENTS.parse(args);
  const skipped = command === undefined ? 0 : hasOption(args, '--last') ? 1 : 2;
  const words = operandsOf(parsed).slice(skipped);
  const images = optionsNamed(parsed, ...IMAGE_OPTIONS);
  if (isNew || words.length + images.length === 0) return undefined;
  return {
    text: (words[0] ? words : images).flatMap(({ values }) => values).join(' '),
    indexes: indexesOf(words, images, optionsNamed(parsed, '--')),
  };
}

export async function carriedSettings({ args }: Call, cwd: string, home: string): Promise<CarriedSettings> {
  const parsed = CODEX_ARGUMENTS.parse(args);
  const name = optionValue(parsed, '-p', '--profile');
  const profile = name === undefined ? undefined : readNamedFile(join(home, `${name}.config.toml`));
  const table = profile === undefined ? {} : await readToml(profile, `profile ${name}`);
  const overrides = optionsNamed(parsed, '-c', '--config').flatMap(({ values }) => values);
  const instructions = INSTRUCTIONS.map(
    (key) => overrides.findLast((override) => override.split('=')[0]?.trim() === key) ?? table[key],
  );
  return {
    // Codex itself writes to a profile, which then costs a fork and nothing else.
    arguments: JSON.stringify([withoutChoice(args), profile]),
    files: await keptFromFiles(resolve(cwd, optionValue(parsed, ...FOLDER) ?? '.'), home),
    instructions: instructions.some(Boolean) ? JSON.stringify(instructions) : undefined,
    worktree: hasOption(args, '--worktree') ? '' : undefined,
  };
}

/** `resume` and the conversation that it names set nothing. */
function withoutChoice(args: readonly string[]): readonly string[] {
  if (CODEX_ARGUMENTS.commandOf(args) !== 'resume') return args;
  const parsed = CODEX_ARGUMENTS.parse(args);
  const choice = indexesOf(operandsOf(parsed), optionsNamed(parsed, '--last'));
  return args.filter((_, index) => !choice.includes(index));
}

/** From the user's settings, and from those of the folder and the folders above it. */
async function keptFromFiles(cwd: string, home: string): Promise<string> {
  const paths = [join(home, 'config.toml')];
  for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder))
    paths.push(join(folder, '.codex/config.toml'));
  const tables = await Promise.all(paths.map((path) => readToml(readNamedFile(path) ?? '', path)));
  const kept = tables.flatMap((table) => Object.entries(table).filter(([key]) => KEPT_KEYS.test(key)));
  return inspect(kept, { depth: null, maxArrayLength: null, maxStringLength: null });
}

async function readToml(toml: string, name: string): Promise<Record<string, unknown>> {
  const { parse, TomlError } = await import('smol-toml');
  try {
    return parse(toml, { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    // Its message quotes the file, which may hold a key.
    if (!(error instanceof TomlError)) throw error;
    throw new TenureError('io', `line ${error.line} of Codex's ${name} is not TOML`);
  }
}

export function relaunch(
  { conversation, changed, isResumed, isChosen, resumeWords }: Past,
  { args }: Call,
  cwd: string,
): Relaunch {
  if (!isResumed) return { added: [], dropped: [] };
  if (changed.includes('instructions'))
    throw wouldKeep(
      'Codex',
      'the instructions that its conversation began with',
      `put back ${INSTRUCTIONS.slice(0, 2).join(' and ')} as they were`,
    );
  const parsed = CODEX_ARGUMENTS.parse(args);
  const hasChanged = FORKS_FOR.some((name) => changed.includes(name));
  if (isChosen) {
    const [command, id] = operandsOf(parsed);
    // The next `--last` finds the fork. An id in the spec would lead back to the old conversation.
    if (hasChanged && hasOption(args, '--last')) return { added: ['fork'], dropped: command?.indexes ?? [] };
    if (id?.values[0] === conversation.id && changed.includes('arguments') && !changed.includes('unrecorded'))
      throw wouldKeep(
        'Codex',
        'the settings that its conversation had',
        `take "resume ${conversation.id}" out, and tenure goes on with it under the new ones`,
      );
    return { added: [], dropped: [] };
  }
  const began = (conversation.transcript && readHeading(conversation.transcript)?.cwd) || conversation.cwd;
  const hasMoved = conversation.cwd !== cwd;
  const wantsWorktree = hasOption(args, '--worktree');
  const isInWorktree =
    wantsWorktree &&
    !hasMoved &&
    !changed.includes('worktree') &&
    ifPresent(() => fs.statSync(began)) !== undefined;
  // Only a fork can be given a new worktree.
  const isFork = hasChanged || (wantsWorktree && !isInWorktree);
  const start = isFork ? ['fork', conversation.id] : resumeWords;
  if (isInWorktree) {
    const dropped = indexesOf(optionsNamed(parsed, '--worktree', ...FOLDER));
    return { added: [...start, '--cd', began], dropped, isFork };
  }
  // From another folder than before, it would stop to ask which of the two to use. A `cd` may come before it.
  const needsFolder = (hasMoved || began !== cwd) && optionValue(parsed, ...FOLDER) === undefined;
  return { added: [...start, ...(needsFolder ? ['--cd', '.'] : [])], dropped: [], isFork };
}
