import { type Declarations, refuseFailedReads } from '../../catalog/declarations.js';
import type { SpecReader } from '../../runtime/observe/discover.js';
import { enclosingAgent, selfTarget } from '../../runtime/observe/start-up.js';
import { declareState, soleDeclaration } from '../lifecycle/declare-state.js';
import { type EndOptions, endRetired, refuseOrphans } from '../lifecycle/end-retired.js';
import { isConflict, type StateDone } from '../lifecycle/state-edit.js';
import { unpublishFrom } from '../lifecycle/unpublish.js';
import { type Member, publishedBelow } from './members.js';
import { attempt, type TreeRow } from './rows.js';

/** A wait for the tree would stop its own caller. */
export function refuseFromInside(declarations: Declarations, busId: string): void {
  const tree = (): string[] => [
    busId,
    ...publishedBelow(declarations, busId)
      .flat()
      .map((one) => one.busId),
  ];
  const inside = enclosingAgent(declarations.site, tree);
  if (inside !== undefined) throw selfTarget(inside);
}

/**
 * Retires all below an agent that is retired or has no spec. No writer adds to such a tree, so one read finds them all.
 * If asked, it then ends or unpublishes them, leaves first. Gives a row for each.
 */
export async function retireBelow(
  reader: SpecReader,
  busId: string,
  options: EndOptions,
): Promise<TreeRow[]> {
  const declarations = await reader.read();
  const [root] = declarations.byBusId.get(busId) ?? [];
  // The name may have gone to a new agent while this process was paused.
  const levels = root && root.agent?.desiredState !== 'retired' ? [] : publishedBelow(declarations, busId);
  if (levels.length === 0) return [];
  refuseFailedReads(declarations.failedReads);

  const rows = new Map<string, TreeRow>();
  const edits = new Map<string, StateDone>();
  for (const member of levels.toReversed().flat())
    rows.set(
      member.busId,
      await attempt(member.busId, async () => {
        const declaration = soleDeclaration(declarations, member.busId);
        if (!declaration) return { status: 'retired' };
        const request = {
          state: 'retired',
          reason: null,
          expectedSha256: declaration.file.sha256 ?? undefined,
        } as const;
        const edit = await declareState(reader.forHost(member.host), declaration, request, options);
        if (isConflict(edit)) return edit.actualSha256 === null ? { status: 'unchanged' } : edit;
        edits.set(member.busId, edit);
        return { status: 'retired' };
      }),
    );

  for (const level of options.wait || options.unpublish ? levels : [])
    await Promise.all(
      level.map(async (member) => {
        if (rows.get(member.busId)?.status !== 'retired') return;
        const end = (): ReturnType<typeof endMember> =>
          endMember(reader.forHost(member.host), member, edits.get(member.busId), options);
        rows.set(member.busId, await attempt(member.busId, end));
      }),
    );
  return levels.flat().flatMap((member) => rows.get(member.busId) ?? []);
}

/** Without `edit`, it has no spec. */
async function endMember(
  reader: SpecReader,
  { busId }: Member,
  edit: StateDone | undefined,
  options: EndOptions,
): Promise<Awaited<ReturnType<typeof endRetired>> | { status: 'unchanged' | 'retirement-complete' }> {
  const declarations = await reader.read();
  if (edit) return endRetired(reader, declarations, edit, options);
  await refuseOrphans(reader.site, declarations, busId);
  if (!options.unpublish) return { status: 'retirement-complete' };
  const result = await unpublishFrom(reader, busId, null, options);
  // Its whole seat was deleted, and nothing of it runs.
  return result.status === 'error' && result.code === 'not-found' ? { status: 'unchanged' } : result;
}
