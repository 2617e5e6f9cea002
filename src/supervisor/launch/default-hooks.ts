import { messageOf } from '../../base/errors.js';
import { describeIssue } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import type { GateHold } from '../../runtime/observe/hold.js';
import { warningAt } from '../../spec/diagnostics.js';
import { expand } from '../../spec/expand.js';
import type { Agent, Diagnostic, Position } from '../../spec/types.js';
import type { GateContext } from './context.js';
import { agentEnvironment, argvOf, unsetVariable } from './environment.js';
import { installShippedFiles, SHIPPED_HOOKS, shippedHooksFolder } from './shipped-files.js';

const MARK = '\0';
const MARKED_PATH = /("command"\s*:\s*")?\0(?:\\?["'])?(?:\\?\/([\w.-]*\w))?/g;

interface Use {
  /** Empty if it names the folder itself. */
  name: string;
  /** It starts a hook's `command`, with no quotes round it. */
  isBare: boolean;
  at: Position;
}

/** What a spec names in `$ST_HOOKS`, if nothing sets that variable and so it leads to tenure's own hooks. */
function usesOfDefault(site: Site, agent: Agent, specPath: string): Use[] {
  const setsOwn = (names: string[]): boolean => names.includes('ST_HOOKS');
  const texts = [
    ...agent.render.map(({ at, ...operands }) => ({
      at,
      texts: Object.values<unknown>(operands)
        .flat()
        .filter((operand) => typeof operand === 'string'),
    })),
    ...agent.tasks
      .filter(({ ownEnvNames }) => !setsOwn(ownEnvNames))
      .map(({ at, env, tags, program }) => ({
        at,
        texts: [...[...env, ...tags].map(([, value]) => value), ...argvOf(program)],
      })),
  ].flatMap(({ at, texts }) => texts.flatMap((text) => (text.includes('ST_HOOKS') ? { at, text } : [])));
  if (texts.length === 0) return [];
  const environment = agentEnvironment(site, agent, specPath);
  if (environment.get('ST_HOOKS') !== shippedHooksFolder(site)) return [];
  const marked = new Map([['ST_HOOKS', MARK]]);
  return texts.flatMap(({ at, text }) =>
    [...expand(text, marked).matchAll(MARKED_PATH)].map(([, lead, name = '']) => ({
      name,
      isBare: lead !== undefined,
      at,
    })),
  );
}

/** A spec that was written for other hooks must not start with paths that lead nowhere. */
export function unshippedHook(site: Site, agent: Agent, specPath: string): Diagnostic | undefined {
  return describeUnshipped(usesOfDefault(site, agent, specPath));
}

/** st2's hooks lay outside the catalog, so its specs need no quotes whatever the catalog's path is. */
export function unquotedHook(site: Site, agent: Agent, specPath: string): Diagnostic | undefined {
  const folder = shippedHooksFolder(site);
  const use =
    /[\s"'`$\\;&|<>()]/.test(folder) && usesOfDefault(site, agent, specPath).find(({ isBare }) => isBare);
  if (!use) return undefined;
  const fix = `write "\\"$$ST_HOOKS/${use.name}\\"" for the command`;
  const message = `This hook will not run, since a shell misreads ${folder} without quotes; ${fix}.`;
  return warningAt(use.at, message, 'render-error');
}

function describeUnshipped(uses: Use[]): Diagnostic | undefined {
  const use = uses.find(({ name }) => name !== '' && !SHIPPED_HOOKS.has(name));
  if (!use) return undefined;
  const fix = "set it in env, or in the supervisor's environment";
  const message = `$ST_HOOKS is not set, and tenure's own hooks have no ${use.name}; ${fix}.`;
  return warningAt(use.at, message, 'render-error');
}

export function holdForDefaultHooks({ site, specStatus, onRender }: GateContext): GateHold | undefined {
  const { agent, path: specPath } = specStatus;
  const uses = usesOfDefault(site, agent, specPath);
  const unshipped = describeUnshipped(uses);
  if (unshipped) return unsetVariable(describeIssue(specPath, unshipped));
  try {
    if (uses.length > 0 && onRender) installShippedFiles(site);
    return undefined;
  } catch (error) {
    return { code: 'missing-hook', message: `tenure's own hooks cannot be written: ${messageOf(error)}` };
  }
}
