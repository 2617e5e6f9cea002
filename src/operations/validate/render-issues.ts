import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ADAPTERS } from '../../adapters/adapters.js';
import { errnoOf, messageOf, tolerate } from '../../base/errors.js';
import { listIfFolder } from '../../base/files.js';
import type { Declarations } from '../../catalog/declarations.js';
import { readSpecFile } from '../../catalog/spec-file.js';
import { errorAt, warningAt } from '../../spec/diagnostics.js';
import { expand, expandPath } from '../../spec/expand.js';
import type { Agent, Diagnostic, Position } from '../../spec/types.js';
import { unquotedHook, unshippedHook } from '../../supervisor/launch/default-hooks.js';
import { folderProblem } from '../../supervisor/launch/folder-problem.js';
import { checkRender, renderSubject } from '../../supervisor/launch/rendering.js';
import type { RenderSubject } from '../../supervisor/render/types.js';

const ABSENT = ['ENOENT', 'ENOTDIR'];

/** What would go wrong in a running agent's workspace. Of another host, only the catalog can be seen. */
export async function workspaceIssues(
  declarations: Declarations,
  agent: Agent,
  specPath: string,
  trackedIsWarning = false,
): Promise<Diagnostic[]> {
  const { site } = declarations;
  if (agent.desiredState !== 'running' || (agent.workspace === null && agent.render.length === 0)) return [];
  const subject = renderSubject(site, agent, specPath);
  try {
    if (agent.host !== site.host || folderProblem(subject.workspace) !== undefined)
      return missingSources(subject);
    const verdict = await checkRender(site, declarations, agent, specPath);
    const problems = (verdict.ok ? [] : verdict.problems).map(({ code, at, message, isTracked }) =>
      // The supervisor may have a variable that this process lacks.
      code === 'unset-variable' || (isTracked && trackedIsWarning)
        ? warningAt(at, message, 'render-error')
        : errorAt(at, message, code),
    );
    if (agent.render.length > 0)
      problems.push(...[unshippedHook, unquotedHook].flatMap((find) => find(site, agent, specPath) ?? []));
    const ruleFolders = Object.values(ADAPTERS).flatMap(({ rulesFolder }) => rulesFolder ?? []);
    return [...problems, ...ruleFolders.flatMap((folder) => danglingImports(subject, folder))];
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    return [errorAt(agent.workspace?.at ?? agent.at, messageOf(error), 'unreadable')];
  }
}

function exists(path: string): boolean {
  return tolerate(ABSENT, () => fs.statSync(path)) !== undefined;
}

function missingSources({ agent, catalogRoot, specFolder }: RenderSubject): Diagnostic[] {
  return agent.render.flatMap((directive) => {
    if (directive.kind !== 'copy' || /^[/~]|\$/.test(directive.source)) return [];
    if ([catalogRoot, specFolder].some((folder) => exists(resolve(folder, directive.source)))) return [];
    const message = `The source ${directive.source} is neither in the catalog nor beside the spec; add it.`;
    return [errorAt(directive.at, message, 'render-error')];
  });
}

/** `@path` lines in a coding agent's rule files, as they are and as render will leave them. */
function danglingImports({ agent, workspace, environment }: RenderSubject, folder: string): Diagnostic[] {
  const rules = join(workspace, folder);
  const isRule = (path: string): boolean => dirname(path) === rules && path.endsWith('.md');
  const texts = new Map<string, { text: string; at: Position }[]>();
  for (const path of listIfFolder(rules).map((name) => join(rules, name)))
    if (isRule(path) && tolerate(ABSENT, () => fs.statSync(path))?.isFile())
      texts.set(path, [
        { text: readSpecFile(path, 'cut').bytes.toString(), at: agent.workspace?.at ?? agent.at },
      ]);

  const rendered = new Set<string>();
  for (const directive of agent.render) {
    if (directive.kind === 'git-exclude') continue;
    const path = resolve(workspace, expand(directive.destination, environment));
    rendered.add(path);
    const text =
      directive.kind === 'file' ? directive.text : directive.kind === 'ensure-line' ? directive.line : '';
    const kept = directive.kind === 'ensure-line' ? (texts.get(path) ?? []) : [];
    if (isRule(path)) texts.set(path, [...kept, { text: expand(text, environment), at: directive.at }]);
  }

  const home = new Map([...environment].filter(([name]) => name === 'HOME'));
  const found = new Map<string, Position>();
  for (const [path, pieces] of texts)
    for (const { text, at } of pieces)
      for (const [, written = ''] of text.matchAll(/^[ \t]*@(\S+)[ \t]*\r?$/gm)) {
        const target = expandPath(written, home, rules);
        if (!rendered.has(target) && !exists(target))
          found.set(
            `${path} imports @${written}, which leads nowhere; create ${target} or remove the line.`,
            at,
          );
      }
  return [...found].map(([message, at]) => warningAt(at, message, 'dangling-import'));
}
