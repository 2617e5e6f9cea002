import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import * as v from 'valibot';
import { TenureError } from '../../base/errors.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import type { Call } from '../adapter.js';
import { optionValue } from '../options.js';
import { ArgumentRules } from '../profile/arguments.js';
import { SHIPPED_PROFILES } from '../profile/shipped.js';
import { homeFolder, readNamedFile } from '../program-files.js';

const SETTINGS = v.object({
  defaultProvider: v.optional(v.string()),
  defaultModel: v.optional(v.string()),
  defaultThinkingLevel: v.optional(v.string()),
  defaultTools: v.optional(v.array(v.string())),
  enabledModels: v.optional(v.array(v.string())),
});
export type Settings = v.InferOutput<typeof SETTINGS>;

export const piArguments = new ArgumentRules(SHIPPED_PROFILES.pi.arguments);

/** The folder of the user's settings. */
export function agentFolder({ args, environment }: Call, cwd = '.'): string {
  const named = optionValue(piArguments.parse(args), '--agent-dir') || environment.get('PI_CODING_AGENT_DIR');
  return resolve(
    cwd,
    (named || '~/.pi/agent').replace(/^~(?=\/|$)/, () => homeFolder(environment)),
  );
}

export function readObject(path: string): Record<string, unknown> {
  const object = parseJsonObject((readNamedFile(path) ?? '{}').replace(/^\ufeff/, ''));
  if (!object) throw new TenureError('io', `${path} is not JSON`);
  return object;
}

/** The nearest folder that is listed decides. Undefined if none is. */
export function savedTrust(home: string, cwd: string): boolean | undefined {
  const decisions = readObject(join(home, 'trust.json'));
  for (let folder = fs.realpathSync.native(cwd); ; folder = dirname(folder)) {
    const decision = decisions[folder];
    if (typeof decision === 'boolean') return decision;
    if (folder === dirname(folder)) return undefined;
  }
}

/** Undefined if Pi would ask. */
export function trustOf(args: readonly string[], home: string, cwd: string): boolean | undefined {
  const flag = piArguments.parse(args).findLast(({ name }) => /^(-n?a|--(no-)?approve)$/.test(name ?? ''));
  if (flag) return !flag.name?.includes('n');
  const { defaultProjectTrust: usual } = readObject(join(home, 'settings.json'));
  return savedTrust(home, cwd) ?? (usual === 'always' ? true : usual === 'never' ? false : undefined);
}

/** The user's, under those of a folder that is trusted. */
export function readSettings(call: Call, cwd: string): Settings {
  const home = agentFolder(call, cwd);
  const paths = [
    join(home, 'settings.json'),
    ...(trustOf(call.args, home, cwd) ? [join(cwd, '.pi/settings.json')] : []),
  ];
  const settings = asShape(SETTINGS, Object.assign({}, ...paths.map(readObject)));
  if (!settings)
    throw new TenureError('io', `${paths.join(' or ')} has a default in a form that tenure does not know`);
  return settings;
}

export function withTrust(text = '{}', folder: string): string {
  const decisions = asShape(
    v.record(v.string(), v.nullable(v.boolean())),
    JSON.parse(text.replace(/^\ufeff/, '')),
  );
  if (!decisions || text.trimStart().startsWith('[')) throw new SyntaxError('it is not a table of folders');
  if (decisions[folder] === true) return text;
  if (decisions[folder] === false) throw new SyntaxError(`it lists ${folder} already, but not as trusted`);
  return `${JSON.stringify({ ...decisions, [folder]: true }, null, 2)}\n`;
}
