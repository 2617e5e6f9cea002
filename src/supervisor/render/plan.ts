import { addTo } from '../../base/groups.js';
import { sha256 } from '../../base/hash.js';
import { remembered } from '../../base/memory.js';
import type { Position } from '../../spec/types.js';
import { findConflicts, sharedFileAt } from './conflicts.js';
import { composeContent, composeMode } from './content.js';
import { describeLoss, wantedIds } from './entries.js';
import { planExclusion } from './exclude.js';
import { findRepository, findTracked } from './git.js';
import type { MergeLog } from './json-merge.js';
import { expandLine, expandOperand, fileDirectives, type Sources, toEdit } from './operands.js';
import { ancestors, readRegularFile, realDestination, realWorkspace } from './paths.js';
import { asRefusal, orRefusal, Refusal } from './refusal.js';
import type { Exclusion, RenderOutput, RenderPlan, RenderProblem, RenderSubject, Target } from './types.js';

/** `sources` are the places in which the agent's own `copy` directives looked, and what they found. */
export type RenderVerdict =
  { ok: true; plan: RenderPlan; sources: Sources } | { ok: false; problems: RenderProblem[] };

interface Draft extends Target {
  output: RenderOutput;
  differs: 'content' | 'mode' | null;
}

/**
 * Works out all that an agent's `render` would change, or every reason why it cannot. Writes nothing.
 * `claimants` may include the agent itself. Give the same array for every agent of a pass: it is indexed once.
 */
export async function planRender(
  subject: RenderSubject,
  claimants: readonly RenderSubject[],
): Promise<RenderVerdict> {
  const { agent } = subject;
  if (agent.render.length === 0)
    return { ok: true, plan: toPlan(subject.workspace, [], [], null), sources: new Map() };
  const problems: RenderProblem[] = [];
  const workspace = check(problems, agent.workspace?.at ?? agent.at, () => realWorkspace(subject.workspace));
  if (workspace === undefined) return { ok: false, problems };

  const ownSources: Sources = new Map();
  const collected = collectTargets(subject, workspace, ownSources, problems);
  const sources = new Map(ownSources);
  const targets = collected.map((target) => withOwnEntries(target, subject, claimants, sources));
  const drafts = targets.flatMap((target) => check(problems, target.at, () => toDraft(target)) ?? []);
  const patterns = collectPatterns(subject, problems);
  problems.push(...findConflicts(subject, drafts, claimants, sources));
  const writes = await clearWithGit(subject, drafts, problems);
  if (problems.length > 0)
    return {
      ok: false,
      problems: problems.sort((a, b) => a.at.line - b.at.line || a.at.column - b.at.column),
    };

  const exclusion = await planExclusion(workspace, patterns, subject.environment).catch(asRefusal);
  if (!(exclusion instanceof Refusal))
    return { ok: true, plan: toPlan(workspace, drafts, writes, exclusion), sources: ownSources };
  const { at } = agent.render.find(({ kind }) => kind === 'git-exclude') ?? agent;
  return { ok: false, problems: [{ code: exclusion.code, message: exclusion.message, at }] };
}

/**
 * The conflicts of the agents that `isAsked` picks, with `sources` standing in for the disk. An agent whose render
 * cannot be worked out yet is left out, since its workspace or variables may be there by its launch.
 */
export function conflictsAmong(
  subjects: RenderSubject[],
  isAsked: (subject: RenderSubject) => boolean,
  sources: Sources,
): { subject: RenderSubject; problem: RenderProblem }[] {
  const known = new Map<RenderSubject, Target[]>();
  for (const subject of subjects.some(isAsked) ? subjects : []) {
    const problems: RenderProblem[] = [];
    const targets = check(problems, subject.agent.at, () =>
      collectTargets(subject, realWorkspace(subject.workspace), sources, problems),
    );
    if (targets && problems.length === 0) known.set(subject, targets);
  }
  const claimants = [...known.keys()];
  return [...known].flatMap(([subject, targets]) =>
    isAsked(subject)
      ? findConflicts(subject, targets, claimants, sources).map((problem) => ({ subject, problem }))
      : [],
  );
}

function toPlan(
  workspace: string,
  drafts: Draft[],
  writes: Target[],
  exclusion: Exclusion | null | undefined,
): RenderPlan {
  const warnings =
    exclusion === undefined ? [`git-exclude was skipped: ${workspace} is not in a git checkout.`] : [];
  const changes = [...writes, ...(exclusion ? [exclusion] : [])].map(({ path }) => path);
  const ownEntries = new Map(
    drafts.map(({ path, ownEntries = [], obsolete }) => [
      path,
      ownEntries.filter((id) => !obsolete?.has(id)),
    ]),
  );
  const outputs = drafts.map(({ output }) => output);
  return { workspace, changes, outputs, warnings, writes, ownEntries, exclusion: exclusion ?? null };
}

/** Runs `action`. If it is refused, that joins `problems` and the answer is undefined. */
function check<T>(problems: RenderProblem[], at: Position, action: () => T): T | undefined {
  const result = orRefusal(action);
  if (!(result instanceof Refusal)) return result;
  problems.push({ code: result.code, message: result.message, at });
  return undefined;
}

function collectTargets(
  subject: RenderSubject,
  workspace: string,
  sources: Sources,
  problems: RenderProblem[],
): Target[] {
  const targets = new Map<string, Target>();
  for (const directive of fileDirectives(subject)) {
    const { at, destination } = directive;
    const path = check(problems, at, () => realDestination(workspace, expandOperand(destination, subject)));
    const edit = check(problems, at, () => toEdit(directive, subject, sources));
    if (path === undefined || edit === undefined) continue;
    remembered(targets, path, () => ({ path, edits: [], at })).edits.push(edit);
  }
  for (const { path, at } of targets.values()) {
    const file = [...ancestors(path)].find((folder) => targets.has(folder));
    if (file === undefined) continue;
    const message = `${file} is rendered as a file, but ${path} needs it as a folder; rename one.`;
    problems.push({ code: 'render-error', message, at });
  }
  return [...targets.values()];
}

function withOwnEntries(
  target: Target,
  subject: RenderSubject,
  claimants: readonly RenderSubject[],
  sources: Sources,
): Target {
  const ownEntries = subject.ownEntries?.get(target.path) ?? [];
  const wanted = wantedIds(target.edits);
  const isObsolete = (id: string): boolean =>
    !wanted.has(id) && !sharedFileAt(target.path, claimants, sources).wants(id);
  const ownHashes = subject.ownHashes?.get(target.path) ?? [];
  return { ...target, ownEntries, ownHashes, obsolete: new Set(ownEntries.filter(isObsolete)) };
}

function collectPatterns(subject: RenderSubject, problems: RenderProblem[]): string[] {
  return subject.agent.render.flatMap((directive) => {
    if (directive.kind !== 'git-exclude') return [];
    return (
      check(problems, directive.at, () => directive.paths.map((path) => expandLine(path, subject))) ?? []
    );
  });
}

function toDraft(target: Target): Draft {
  const before = readRegularFile(target.path);
  const log: MergeLog = { added: [], dropped: [] };
  const bytes = composeContent(target, before?.bytes, log);
  // Only for its refusal, so that `validate` and `restart` foresee it.
  describeLoss(target, before?.bytes, log);
  const output = {
    path: target.path,
    sha256: sha256(bytes),
    previousSha256: before ? sha256(before.bytes) : null,
    whole: target.edits.some((edit) => edit.kind === 'replace'),
  };
  if (output.sha256 !== output.previousSha256) return { ...target, output, differs: 'content' };
  return { ...target, output, differs: composeMode(target.edits, before) === before?.mode ? null : 'mode' };
}

/** The drafts that need writing and that git does not track. */
async function clearWithGit(
  { environment }: RenderSubject,
  drafts: Draft[],
  problems: RenderProblem[],
): Promise<Draft[]> {
  const changed = drafts.filter(({ differs }) => differs !== null);
  const byCheckout = new Map<string, Draft[]>();
  for (const draft of changed) {
    const checkout = check(problems, draft.at, () => findRepository(draft.path));
    if (checkout !== undefined) addTo(byCheckout, checkout, draft);
  }
  const leftAlone = new Set<Draft>();
  for (const [checkout, inside] of byCheckout) {
    const paths = inside.map(({ path }) => path);
    const tracked = await findTracked(checkout, paths, environment).catch(asRefusal);
    const barred = tracked instanceof Refusal ? inside : inside.filter(({ path }) => tracked.includes(path));
    for (const draft of barred) leftAlone.add(draft);
    // Identical bytes never hold an agent: a file that differs only in its mode stays as git has it.
    for (const { path, at } of barred.filter(({ differs }) => differs === 'content')) {
      const message = tracked instanceof Refusal ? tracked.message : trackedMessage(path);
      problems.push({ code: 'render-error', message, at, isTracked: !(tracked instanceof Refusal) });
      if (tracked instanceof Refusal) break;
    }
  }
  return changed.filter((draft) => !leftAlone.has(draft));
}

function trackedMessage(path: string): string {
  return `${path} is tracked by git, and render would change it; choose an untracked destination, or untrack it.`;
}
