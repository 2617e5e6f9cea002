import fs from 'node:fs';
import { join } from 'node:path';
import { messageOf, tolerate } from '../../base/errors.js';
import { type Environment, expand, expandPath, namesUnsetVariable } from '../../spec/expand.js';
import { pluginVariable } from '../../spec/names.js';
import type { Position } from '../../spec/types.js';
import { expandOperand, type FileDirective, fileDirectives, readSource, type Sources } from './operands.js';
import { followLinks, isInside, realDestination, realWorkspace } from './paths.js';
import { orRefusal, Refusal } from './refusal.js';
import { filesRunBy } from './run-files.js';
import type { RenderSubject } from './types.js';

/** A file of a plugin or of `$ST_HOOKS` that rendered text runs, or else that folder itself. */
export interface Hook {
  path: string;
  /** It is a command's program. */
  mustRun: boolean;
  /** The plugin of the store that it lies in. */
  plugin: string | null;
  /** The text holds the variable itself, for the hook's own shell to expand. */
  isDeferred: boolean;
  /** Its folder depends on this process's environment, and a supervisor's may differ. */
  isInherited: boolean;
  at: Position;
}

interface Root extends Pick<Hook, 'plugin' | 'isInherited'> {
  folder: string;
}

/** Other copies are prose or scripts, where a path need not be meant to exist. */
const SETTINGS_FILE = /\.(jsonc?|toml)$/;
const PROSE_FILE = /\.(md[cx]?|markdown|txt|rst)$|rules$/i;
const COMMENT_LINE = /^[ \t]*(#|\/\/).*/gm;
const SCRIPT = /\.((ba|z)?sh|[cm]?[jt]s|py|rb|pl)$/;

/** Stands on both sides of a variable's name for its value. It is no character, so no user's text has it. */
const MARK = '\uffff';
const VARIABLE = String.raw`(?:${MARK}(?<marked>\w+)${MARK}|\$(?<bare>\w+)|\$\{(?<braced>\w+)\})`;
/** With nothing in it that a shell would work out. */
const WHOLE_PATH = new RegExp(`^${VARIABLE}(?<below>/[^$\`*?[{${MARK}]*)$`);
const MENTION = new RegExp(String.raw`${VARIABLE}(?:[\\"']*(?<below>/[\w./@+-]*\w))?`, 'g');

/** Why a hook cannot run, worded to follow its path. */
export function hookProblem({ path, mustRun }: Pick<Hook, 'path' | 'mustRun'>): string | undefined {
  try {
    const stat = tolerate(['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'], () => fs.statSync(path));
    if (!stat) return 'does not exist';
    return mustRun && !(stat.isFile() && stat.mode & 0o111) ? 'is not executable' : undefined;
  } catch (error) {
    return `cannot be checked (${messageOf(error)})`;
  }
}

/** The hooks that an agent's `render` names, apart from those that it writes itself. */
export function findHooks(subject: RenderSubject, sources: Sources = new Map()): Hook[] {
  const roots = rootsOf(subject);
  if (roots.size === 0) return [];
  const marked = markedEnvironment(subject, [...roots.keys()]);
  // The plan reports a destination that cannot be resolved.
  const outputs = fileDirectives(subject)
    .map(({ destination }) =>
      orRefusal(() => realDestination(realWorkspace(subject.workspace), expandOperand(destination, subject))),
    )
    .filter((output) => typeof output === 'string');
  const isRendered = (path: string): boolean => {
    const real = orRefusal(() => followLinks(path));
    return typeof real === 'string' && outputs.some((output) => output === real || isInside(real, output));
  };

  return fileDirectives(subject)
    .flatMap((directive) => hooksIn(textOf(directive, subject, marked, sources), directive, roots))
    .filter(({ path }) => !isRendered(path));
}

function hooksIn(text: string, { destination, at }: FileDirective, roots: Map<string, Root>): Hook[] {
  const toHook = (match: RegExpMatchArray | null, mustRun = false): (Hook & Root)[] => {
    const { marked, bare, braced, below = '' } = match?.groups ?? {};
    const root = roots.get(marked ?? bare ?? braced ?? '');
    return root ? [{ ...root, path: join(root.folder, below), mustRun, isDeferred: !marked, at }] : [];
  };
  const mentioned = [...text.replace(COMMENT_LINE, '').matchAll(MENTION)].flatMap((match) => toHook(match));
  if (mentioned.length === 0) return [];
  const isFile = (word: string): boolean => toHook(WHOLE_PATH.exec(word)).some((hook) => !hookProblem(hook));
  const hooks = PROSE_FILE.test(destination)
    ? []
    : [
        ...filesRunBy(text, isFile).flatMap(({ word, isProgram }) =>
          toHook(WHOLE_PATH.exec(word), isProgram),
        ),
        // A script that is there holds no launch, and so counts wherever it is named: an upgrade must not take it away.
        ...mentioned.filter(({ path }) => !hookProblem({ path, mustRun: !SCRIPT.test(path) })),
      ];
  const folders = mentioned
    .filter(
      ({ folder, isDeferred }) =>
        !isDeferred && !hooks.some((hook) => hook.folder === folder && !hook.isDeferred),
    )
    .map((hook) => ({ ...hook, path: hook.folder }));
  const byPath = new Map<string, Hook>();
  for (const hook of [...hooks, ...folders]) {
    const key = `${hook.isDeferred} ${hook.path}`;
    if (!byPath.get(key)?.mustRun) byPath.set(key, hook);
  }
  return [...byPath.values()];
}

/** The folders that hooks lie in, by their variables. */
function rootsOf({ agent, environment, workspace }: RenderSubject): Map<string, Root> {
  const owners = new Map(agent.plugins.map((plugin) => [pluginVariable(plugin.name), plugin]));
  const roots = new Map<string, Root>();
  for (const variable of ['ST_HOOKS', ...owners.keys()]) {
    const value = environment.get(variable);
    if (!value) continue;
    const owner = owners.get(variable) ?? agent.plugins.find(({ name }) => name === 'hooks');
    const isDeclared = agent.env.some(([name]) => name === variable);
    const plugin = !isDeclared && owner?.path === null ? owner.name : null;
    roots.set(variable, {
      folder: expandPath(value.replaceAll('$', '$$$$'), environment, workspace),
      plugin,
      isInherited: (!isDeclared && !owner) || (plugin === null && namesUnsetVariable(value, environment)),
    });
  }
  return roots;
}

/** With a mark in place of each root, also inside the values that the spec's `env` builds from one. */
function markedEnvironment({ agent, environment }: RenderSubject, roots: string[]): Environment {
  const marked = new Map([...environment, ...roots.map((name) => [name, MARK + name + MARK] as const)]);
  for (const [name, value] of agent.env) {
    const expanded = expand(value, marked);
    if (!roots.includes(name) && expanded.includes(MARK)) marked.set(name, expanded);
  }
  return marked;
}

function textOf(
  directive: FileDirective,
  subject: RenderSubject,
  marked: Environment,
  sources: Sources,
): string {
  switch (directive.kind) {
    case 'copy': {
      if (!SETTINGS_FILE.test(directive.destination)) return '';
      // The plan reports a source that cannot be read.
      const source = orRefusal(() => readSource(directive.source, subject, sources));
      return source instanceof Refusal ? '' : source.bytes.toString();
    }
    case 'file':
      return expand(directive.text, marked);
    case 'ensure-line':
      return expand(directive.line, marked);
    case 'json-upsert':
      return JSON.stringify(JSON.parse(directive.json), (_key, value: unknown) =>
        typeof value === 'string' ? expand(value, marked) : value,
      );
  }
}
