import { dirname } from 'node:path';
import { ADAPTERS } from '../../adapters/adapters.js';
import type { GateHold } from '../../runtime/observe/hold.js';
import { type Environment, expand, expandPath, namesIn, namesUnsetVariable } from '../../spec/expand.js';
import type { Agent, Located, Pairs, Task } from '../../spec/types.js';
import { type EnvFile, readEnvFile, variablesOf } from './env-file.js';
import { argvOf, lacksVariableIn, unsetVariable, withDeclared } from './environment.js';

/*
 * An env file's values reach the task's process and nothing else. All that tenure stores or prints is worked out
 * in an environment without them, and a spec that would put one there is held.
 */

/** tenure sets the first. The others say where a coding agent keeps its conversations, which tenure records. */
const RECORDED_VARIABLES = [
  'ST_AGENT',
  'HOME',
  ...Object.values(ADAPTERS).flatMap(({ profile }) => profile.home?.variable ?? []),
];

export interface Loaded {
  environment: Map<string, string>;
  files: EnvFile[];
  /** The variables whose value comes from a file, wholly or in part. */
  secretNames: Set<string>;
}

export type LoadVerdict = Loaded | { hold: GateHold };

/** The agent's env files and then its `env`, on top of `base`. */
export function loadForAgent(base: Environment, agent: Agent, specPath: string): LoadVerdict {
  const empty = { environment: new Map(base), files: [], secretNames: new Set<string>() };
  const loaded = addLayer(empty, agent.envFiles, withDeclared(base, agent.env), agent.env, specPath);
  if ('hold' in loaded) return loaded;
  const pluginPaths = agent.plugins.map(({ path }) => path);
  const operands = agent.render.flatMap((directive) => Object.values(directive).flat() as unknown[]);
  return (
    refuseSecrets(loaded, 'workspace', [agent.workspace?.text, agent.workspace?.worktree?.of]) ??
    refuseSecrets(loaded, "a plugin's path", pluginPaths) ??
    refuseSecrets(loaded, 'render', operands) ??
    loaded
  );
}

/** The whole environment of a task. `base` is what it has before any `env`. */
export function loadForTask(base: Environment, agent: Agent, task: Task, specPath: string): LoadVerdict {
  const shared = loadForAgent(base, agent, specPath);
  if ('hold' in shared) return shared;
  const ofAgent = new Map(agent.env);
  // To repeat the agent's value changes nothing, unless a file has come between the two.
  const own = task.env.filter(
    ([name, value]) =>
      ofAgent.get(name) !== value || (task.envFiles.length > 0 && task.ownEnvNames.includes(name)),
  );
  const withoutFiles = withDeclared(base, [...agent.env, ...own]);
  const loaded = addLayer(shared, task.envFiles, withoutFiles, own, specPath);
  if ('hold' in loaded) return loaded;
  const [program, ...args] = argvOf(task.program);
  const assignments = args.filter((word) => RECORDED_VARIABLES.some((name) => word.includes(`${name}=`)));
  return (
    refuseSecrets(loaded, 'cwd', [task.cwd?.text]) ??
    refuseSecrets(loaded, "the program's name", [program]) ??
    refuseSecrets(loaded, "a coding agent's folder", assignments) ??
    loaded
  );
}

function addLayer(
  below: Loaded,
  declared: Located[],
  withoutFiles: Environment,
  env: Pairs,
  specPath: string,
): LoadVerdict {
  const texts = declared.map(({ text }) => text);
  const refusal = refuseSecrets(below, 'env-file', texts);
  if (refusal) return refusal;
  const { environment, files, secretNames } = below;
  for (const text of texts) {
    const path = expandPath(text, withoutFiles, dirname(specPath));
    const read = readEnvFile(path);
    if ('problem' in read) return held(read.problem, lacksVariableIn([text], withoutFiles));
    const variables = variablesOf(read, environment);
    if ('problem' in variables) return held(variables.problem, variables.lacksVariable);
    files.push(read);
    for (const [name, value] of variables) {
      environment.set(name, value);
      secretNames.add(name);
    }
  }
  for (const [name, value] of env) {
    environment.set(name, expand(value, environment));
    if (namesIn(value).some((used) => secretNames.has(used))) secretNames.add(name);
    else secretNames.delete(name);
  }
  const recorded = RECORDED_VARIABLES.find((name) => secretNames.has(name));
  if (recorded === undefined) return below;
  return held(`${recorded} may not come from an env file, since tenure records its value; set it in env`);
}

function refuseSecrets({ secretNames }: Loaded, where: string, texts: unknown[]): LoadVerdict | undefined {
  const names = texts.flatMap((text) => (typeof text === 'string' ? namesIn(text) : []));
  const name = names.find((used) => secretNames.has(used));
  if (name === undefined) return undefined;
  const escape = where === 'render' ? `, or write $$${name} for the program to expand` : '';
  return held(
    `$${name} comes from an env file, and tenure would record it as part of ${where}; set it in env${escape}`,
  );
}

function held(message: string, lacksVariable = false): { hold: GateHold } {
  return { hold: { code: 'env-file', message, lacksVariable } };
}

/** An empty variable counts as missing: that is how a template leaves a key. */
export function missingRequired(agent: Agent, task: Task, environment: Environment): GateHold | undefined {
  const missing = [...new Set([...agent.requiredEnv, ...task.requiredEnv])].filter(
    (name) => !environment.get(name),
  );
  if (missing.length === 0) return holdForBareName(task, environment);
  const message = `require-env names what is unset or empty: ${missing.join(', ')}; set it in an env file, in env, or for the supervisor`;
  return unsetVariable(message);
}

/** An unset name stays as written, which suits `$schema` or a script. Nobody means that by a whole value or argument. */
export function holdForBareName({ env, program }: Task, environment: Environment): GateHold | undefined {
  const bare = [
    ...env.flatMap(([name, value]) => (environment.get(name) === value ? value : [])),
    ...argvOf(program).filter((word) => namesUnsetVariable(word, environment)),
  ].find((text) => /^\$(\{[A-Za-z_]\w*\}|[A-Za-z_]\w*)$/.test(text));
  if (bare === undefined) return undefined;
  const message = `${bare} is not set; set it in an env file, in env or for the supervisor, or write $${bare} for that very text`;
  return unsetVariable(message);
}
