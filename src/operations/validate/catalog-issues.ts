import { compareText } from '../../base/text.js';
import type { Declaration, Declarations } from '../../catalog/declarations.js';
import { issuesOfSpec, type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { errorAt, FILE_START, warningAt } from '../../spec/diagnostics.js';
import type { Diagnostic, Position } from '../../spec/types.js';
import { pathIssues } from '../../supervisor/launch/path-issues.js';
import { asLaunchersSee, variableIssues } from '../../supervisor/launch/variable-issues.js';
import { ownerIssues } from '../teams/admission.js';
import { adapterIssues } from './adapter-issues.js';
import { budgetIssues } from './budget-issues.js';
import { workspaceIssues } from './render-issues.js';
import { scheduleIssues } from './schedule-issues.js';

/** All that is wrong with a catalog's specs, or with one agent's, in file order. */
export async function catalogIssues(
  declarations: Declarations,
  onlyBusId?: string,
  trackedIsWarning = false,
): Promise<SpecIssue[]> {
  const chosen = onlyBusId === undefined ? declarations.all : (declarations.byBusId.get(onlyBusId) ?? []);
  const files = onlyBusId === undefined ? declarations.files : [...new Set(chosen.map(({ file }) => file))];
  const folders = onlyBusId === undefined ? declarations.unreadableFolders : [];
  const knownNames = new Set(declarations.all.flatMap(({ busId, identity }) => [busId, identity]));
  const launchers = asLaunchersSee(declarations.site);

  const issues = [
    ...folders.map(({ path, message }) =>
      toSpecIssue(path, null, errorAt(FILE_START, message, 'unreadable')),
    ),
    ...files.flatMap((file) => issuesOfSpec(file.path, file, file.impliedId?.busId)),
  ];
  for (const declaration of chosen) {
    const { agent, file, busId } = declaration;
    const found = clashes(declarations, declaration, onlyBusId !== undefined);
    if (agent) found.push(...pathIssues(declarations.site, agent, file.path), ...adapterIssues(agent));
    const spec = declarations.specStatusOf(busId, declaration.host);
    if (agent) found.push(...budgetIssues(spec.kind === 'valid' ? spec.agent : agent));
    if (agent) found.push(...ownerIssues(declarations, agent, agent));
    if (agent) found.push(...variableIssues(launchers, agent, file.path), ...scheduleIssues(agent));
    if (agent) found.push(...(await workspaceIssues(declarations, agent, file.path, trackedIsWarning)));
    if (agent?.supervisor && !knownNames.has(agent.supervisor.id)) {
      const message = `No agent is named ${JSON.stringify(agent.supervisor.id)}; give an identity or bus id from this catalog.`;
      found.push(warningAt(agent.supervisor.at, message, 'dangling-supervisor'));
    }
    issues.push(...found.map((issue) => toSpecIssue(file.path, busId, issue)));
  }
  return issues.sort((a, b) => compareText(a.path, b.path) || a.line - b.line || a.column - b.column);
}

/** Each clash is reported once, at its later declaration, unless only one side was asked for. */
function clashes(declarations: Declarations, declaration: Declaration, onEitherSide: boolean): Diagnostic[] {
  const rivalIn = (group: Declaration[] = []): Declaration | undefined =>
    onEitherSide
      ? group.find((other) => other !== declaration)
      : group[1] === declaration
        ? group[0]
        : undefined;
  const clash = (at: Position, what: string, other: Declaration, fix: string): Diagnostic =>
    errorAt(at, `${what} is also declared in ${other.file.path}:${other.at.line}; ${fix}.`, 'dup-id');

  const twin = rivalIn(declarations.byBusId.get(declaration.busId));
  const found = twin ? [clash(declaration.at, declaration.busId, twin, 'remove or rename one')] : [];
  for (const { runtimeId, at } of declaration.agent?.tasks ?? []) {
    const rival = rivalIn(declarations.byRuntimeId.get(runtimeId));
    if (rival && rival.busId !== declaration.busId)
      found.push(clash(at, `The runtime id ${runtimeId}`, rival, 'give one task another id'));
  }
  return found;
}
