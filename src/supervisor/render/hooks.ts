import fs from 'node:fs';
import { join } from 'node:path';
import { messageOf, tolerate } from '../../base/errors.js';
import { type Environment, expand, expandPath, namesUnsetVariable } from '../../spec/expand.js';
import { pluginVariable } from '../../spec/names.js';
import type { Position } from '../../spec/types.js';
import { findMentions, markVariable } from './mentions.js';
import { expandOperand, type FileDirective, fileDirectives, readSource } from './operands.js';
import { followLinks, isInside, realDestination, realWorkspace } from './paths.js';
import { orRefusal, Refusal } from './refusal.js';
import type { RenderSubject } from './types.js';

/** A file of a plugin or of `$ST_HOOKS` that rendered text runs, or else that folder itself. */
export interface Hook {
  path: string;
  /** It is the program of a JSON `command`. */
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
export function findHooks(subject: RenderSubject): Hook[] {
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
  const isThere = (path: string): boolean => !hookProblem({ path, mustRun: false }) || isRendered(path);

  return fileDirectives(subject).flatMap((directive) =>
    findMentions(textOf(directive, subject, marked), PROSE_FILE.test(directive.destination)).flatMap(
      ({ variable, readings, isDeferred, isProgram }) => {
        const root = roots.get(variable);
        if (!root) return [];
        const { folder, ...origin } = root;
        const paths = readings.map((reading) => join(folder, reading));
        const path = paths.findLast(isThere) ?? paths[0] ?? folder;
        return isRendered(path) ? [] : { path, mustRun: isProgram, isDeferred, ...origin, at: directive.at };
      },
    ),
  );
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
  const marked = new Map([...environment, ...roots.map((name) => [name, markVariable(name)] as const)]);
  for (const [name, value] of agent.env) {
    const expanded = expand(value, marked);
    if (!roots.includes(name) && roots.some((root) => expanded.includes(markVariable(root))))
      marked.set(name, expanded);
  }
  return marked;
}

function textOf(directive: FileDirective, subject: RenderSubject, marked: Environment): string {
  switch (directive.kind) {
    case 'copy': {
      if (!SETTINGS_FILE.test(directive.destination)) return '';
      // The plan reports a source that cannot be read.
      const source = orRefusal(() => readSource(directive.source, subject, new Map()));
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
