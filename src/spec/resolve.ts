import { DEFAULT_RESTART, SPEC_FILE_NAME } from './defaults.js';
import { errorAt, hasError, inFileOrder, warningAt } from './diagnostics.js';
import { checkExpansionSize } from './expansion-size.js';
import { nameProblem } from './names.js';
import type { ParsedAgent, ParsedSpec } from './parsed.js';
import { type AgentId, agentId, namesInPath } from './place.js';
import type { OwnProfile } from './profile/profile.js';
import { profileIssues } from './profile/resolve.js';
import { excerpt } from './quote.js';
import { resolveSetup, resolveTasks } from './resolve-tasks.js';
import type { Agent, Diagnostic, Place, ResolvedNode, ResolvedSpec, Task } from './types.js';

/** Completes a parsed file with what its place supplies, and with the defaults. */
export function resolveSpec(
  parsed: ParsedSpec,
  place: Place,
  adapterNames: readonly string[],
  profiles: OwnProfile[] = [],
): ResolvedSpec {
  const issues = [...(parsed.issues ?? []), ...profileIssues(parsed, place.relativePath, adapterNames)];
  const mustHoldAgent = place.relativePath === null || place.relativePath.split('/').pop() === SPEC_FILE_NAME;
  if (parsed.whyNoAgent && mustHoldAgent) issues.push(parsed.whyNoAgent);
  const fileIsSound = !hasError(issues);

  const nodes = parsed.agents.map((declared): ResolvedNode => {
    const found = [...(declared.issues ?? [])];
    const id = resolveId(declared, place, found);
    // One path cannot name several agents, so a shared file is not held to it.
    if (id && parsed.agents.length === 1) compareWithPath(declared, place, found);
    const tasks = id ? resolveTasks(declared, id, found) : [];
    if (profiles.length > 0) for (const task of tasks) task.profiles = profiles;
    const setup = id ? resolveSetup(declared, id, tasks, found) : undefined;
    checkWork(declared, found);
    checkSchedules(declared, tasks, found);
    checkAdapters(
      declared,
      [...new Set([...adapterNames, ...profiles.map(({ name }) => name), 'none'])],
      found,
    );
    checkExpansionSize(declared, found);
    const agent = id && fileIsSound && !hasError(found) ? toAgent(declared, id, tasks, setup) : null;
    return {
      id,
      ...(declared.owner && { owner: declared.owner.text }),
      agent,
      issues: inFileOrder(found),
      at: declared.at,
    };
  });
  return { nodes, issues, ...(parsed.profile && { profile: parsed.profile.read }) };
}

function resolveId(declared: ParsedAgent, place: Place, issues: Diagnostic[]): AgentId | null {
  if (declared.idUnreadable) return null;
  const inPath = namesInPath(place);
  const identity = declared.identity?.text ?? inPath.identity;
  const host = declared.host?.text ?? inPath.host ?? place.askingHost;
  if (identity === undefined) {
    issues.push(
      errorAt(declared.at, 'This agent has no identity; write agent "name" { ... }.', 'no-identity'),
    );
    return null;
  }
  const unsafe = Object.entries({ identity, host }).flatMap(([field, name]) => {
    const problem = nameProblem(name);
    if (problem === undefined) return [];
    return errorAt(declared.at, `The implied ${field} ${excerpt(name)} ${problem}; add ${field} "name".`);
  });
  issues.push(...unsafe);
  return unsafe.length === 0 ? agentId(host, identity) : null;
}

/** An agent that declares both names may live anywhere. One that leans on its path should agree with it. */
function compareWithPath(declared: ParsedAgent, place: Place, issues: Diagnostic[]): void {
  if (declared.identity && declared.host) return;
  const inPath = namesInPath(place);
  for (const [field, other, code] of [
    ['identity', 'host', 'id-path-mismatch'],
    ['host', 'identity', 'host-path-mismatch'],
  ] as const) {
    const written = declared[field];
    const implied = inPath[field];
    if (!written || implied === undefined || implied === written.text) continue;
    const cause = `The ${field} is ${excerpt(written.text)}, but the path says ${excerpt(implied)}`;
    issues.push(warningAt(written.at, `${cause}; move the file, or declare the ${other} too.`, code));
  }
}

function checkAdapters(declared: ParsedAgent, choices: string[], issues: Diagnostic[]): void {
  const fix = `write ${choices.map(excerpt).join(' or ')}`;
  for (const { adapter } of [declared, ...declared.tasks])
    if (adapter && !choices.includes(adapter.text))
      issues.push(errorAt(adapter.at, `adapter cannot be ${excerpt(adapter.text)}; ${fix}.`));
}

function checkWork({ teardown, workspace, ports = [], env = [] }: ParsedAgent, issues: Diagnostic[]): void {
  if (teardown && !workspace?.worktree)
    issues.push(
      warningAt(
        teardown.at,
        'teardown never runs without a worktree; add worktree-of to the workspace.',
        'unknown-node',
      ),
    );
  for (const { text, at } of ports)
    if (env.some(([name]) => name === text))
      issues.push(errorAt(at, `env sets ${excerpt(text)} too, which would hide the port; keep one.`));
}

function checkSchedules({ schedules }: ParsedAgent, tasks: Task[], issues: Diagnostic[]): void {
  if (schedules?.[0] && tasks.length > 0 && !tasks.some(({ kind }) => kind === 'pty'))
    issues.push(errorAt(schedules[0].at, 'A schedule needs a terminal to type in; add a pty task.'));
}

function toWorkspace({ workspace, worktreesFolder }: ParsedAgent, { identity }: AgentId): Agent['workspace'] {
  if (!workspace || worktreesFolder === undefined) return workspace ?? null;
  return { ...workspace, text: `${worktreesFolder}/${identity.replaceAll('$', () => '$$')}` };
}

function toAgent(declared: ParsedAgent, id: AgentId, tasks: Task[], setup: Task | undefined): Agent {
  return {
    ...id,
    declares: { host: declared.host !== undefined, identity: declared.identity !== undefined },
    name: declared.name ?? null,
    description: declared.description ?? null,
    role: declared.role ?? null,
    supervisor: declared.supervisor ? { id: declared.supervisor.text, at: declared.supervisor.at } : null,
    ...(declared.owner && { owner: declared.owner }),
    ...(declared.delegate && { delegate: declared.delegate }),
    workspace: toWorkspace(declared, id),
    env: declared.env ?? [],
    envFiles: declared.envFiles ?? [],
    requiredEnv: declared.requiredEnv ?? [],
    limits: declared.limits ?? null,
    desiredState: declared.desiredState ?? 'running',
    desiredStateReason: declared.desiredStateReason ?? null,
    restart: { ...DEFAULT_RESTART, ...declared.restart },
    ...(declared.restart && { declaresRestart: true }),
    tasks,
    ...(setup && { setup }),
    ...(declared.teardown && { teardown: declared.teardown.text }),
    ...(declared.check && { check: declared.check.text }),
    ...(declared.ports && { ports: declared.ports.map(({ text }) => text) }),
    ...(declared.trust && { trust: true }),
    ...(declared.budget && { budget: declared.budget }),
    ...(declared.autoContinue && { autoContinue: declared.autoContinue }),
    ...(declared.schedules && { schedules: declared.schedules }),
    ...(declared.stuckAfterMs && { stuckAfterMs: declared.stuckAfterMs }),
    ...(declared.sleepAfterMs && { sleepAfterMs: declared.sleepAfterMs }),
    resources: declared.resources ?? [],
    render: declared.render ?? [],
    plugins: declared.plugins ?? [],
    ding: declared.ding ?? false,
    managedBy: declared.managedBy ?? null,
    at: declared.at,
  };
}
