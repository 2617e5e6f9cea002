import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parse, type ParseError } from 'jsonc-parser';
import * as v from 'valibot';
import { TenureError } from '../../base/errors.js';
import { asShape } from '../../base/json.js';
import type { Environment } from '../../spec/expand.js';
import type { Pairs } from '../../spec/types.js';
import type { Call, Equipment, Kit } from '../adapter.js';
import { ArgumentRules } from '../profile/arguments.js';
import { SHIPPED_PROFILES } from '../profile/shipped.js';
import { readNamedFile } from '../program-files.js';
import { FOLDER_VARIABLE } from './places.js';
import JOB_PLUGIN from './plugin/job-plugin.ts?bundle';
import SCREEN_PLUGIN from './plugin/screen-plugin.ts?bundle';

const TABLE = v.record(v.string(), v.unknown());
const SETTINGS = v.looseObject({
  plugin: v.optional(v.array(v.union([v.string(), v.looseTuple([v.string()])])), []),
  mcp: v.optional(TABLE),
  permission: v.optional(v.union([v.string(), TABLE])),
  attention: v.optional(v.looseObject({ sounds: v.optional(v.record(v.string(), v.string())) })),
});
type Settings = v.InferOutput<typeof SETTINGS>;

/** As inherited from another agent's launch. */
const OWN_PLUGIN = /-tenure-(screen|job)\.js$/;
// OpenCode writes this into a file that lacks it.
const SCHEMA = 'https://opencode.ai/config.json';

export function equip({ args, environment }: Call, kit: Kit): Equipment {
  const rules = new ArgumentRules(SHIPPED_PROFILES.opencode.arguments);
  if (rules.has(args, 'chore', 'elsewhere')) return { options: [], variables: [] };
  const variables: Pairs = [
    [FOLDER_VARIABLE, kit.folder],
    ['OPENCODE_TUI_CONFIG', kit.file('tui.json', JSON.stringify(screenSettings(environment, kit)))],
    ...serverVariables(environment, kit, rules.isModelJob(args)),
  ];
  return { options: [], variables };
}

/** The variable names one file, so the user's is copied, with its relative paths made whole. */
function screenSettings(environment: Environment, kit: Kit): Settings {
  const path = resolve(kit.cwd, environment.get('OPENCODE_TUI_CONFIG') ?? '');
  const whole = (name: string): string => resolve(dirname(path), name);
  const text = readNamedFile(path)?.replace(
    /\{file:([^}~][^}]*)\}/g,
    (_, name: string) => `{file:${whole(name)}}`,
  );
  if (text === undefined && /[$~`]/.test(environment.get('OPENCODE_TUI_CONFIG') ?? ''))
    throw new TenureError(
      'io',
      'only a shell can tell the value of OPENCODE_TUI_CONFIG; set it with an env node',
    );
  const own = readSettings(text, path);
  const { sounds = {} } = own.attention ?? {};
  for (const [event, name] of Object.entries(sounds))
    if (!/^(file:|$)/.test(name)) sounds[event] = whole(name);
  const wholeIfPath = (name: string): string => (name.startsWith('.') ? whole(name) : name);
  const plugins = own.plugin.map((one): Settings['plugin'][number] =>
    typeof one === 'string' ? wholeIfPath(one) : [wholeIfPath(one[0]), ...one.slice(1)],
  );
  return { ...own, plugin: [...plugins, pathToFileURL(kit.file('tenure-screen.js', SCREEN_PLUGIN)).href] };
}

/** With any plugin of the server's, OpenCode waits for npm at its start. So only a call without a screen gets one. */
function serverVariables(environment: Environment, kit: Kit, isJob: boolean): Pairs {
  const { mcp } = kit;
  if (!isJob && !mcp) return [];
  const withOwn = (settings: Settings): Settings => {
    const { plugin, permission } = settings;
    return {
      ...settings,
      plugin: isJob ? [...plugin, pathToFileURL(kit.file('tenure-job.js', JOB_PLUGIN)).href] : plugin,
      ...(mcp && {
        mcp: {
          ...settings.mcp,
          [mcp.name]: { type: 'local', command: [mcp.command, ...mcp.args], enabled: true },
        },
        permission: {
          ...(typeof permission === 'string' ? { '*': permission } : permission),
          [`${mcp.name}_*`]: 'allow',
        },
      }),
    };
  };
  const content = environment.get('OPENCODE_CONFIG_CONTENT');
  // A variable that the user has left free needs no merging.
  if (content && !environment.get('OPENCODE_CONFIG'))
    return [
      [
        'OPENCODE_CONFIG',
        kit.file('opencode.json', JSON.stringify(withOwn({ $schema: SCHEMA, plugin: [] }))),
      ],
    ];
  return [
    ['OPENCODE_CONFIG_CONTENT', JSON.stringify(withOwn(readSettings(content, 'OPENCODE_CONFIG_CONTENT')))],
  ];
}

function readSettings(text: string | undefined, source: string): Settings {
  const errors: ParseError[] = [];
  const settings = asShape(SETTINGS, parse(text?.trim() || '{}', errors, { allowTrailingComma: true }));
  if (!settings || errors.length > 0)
    throw new TenureError(
      'io',
      `tenure cannot add to ${source}, which does not hold OpenCode's settings as JSON`,
    );
  return { ...settings, plugin: settings.plugin.filter((one) => !OWN_PLUGIN.test(String(one))) };
}
