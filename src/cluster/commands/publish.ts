import { TenureError } from '../../base/errors.js';
import type { Body } from '../../base/result.js';
import { conflictAt } from '../../operations/lifecycle/conflict.js';
import {
  type PublishInput,
  type PublishResult,
  readPublication,
} from '../../operations/lifecycle/publish.js';
import type { Context } from '../../operations/table/operation.js';
import { withRows } from '../../operations/teams/rows.js';
import { asFailure, call } from '../calls/call.js';
import type { Nomad } from '../nomad/http.js';
import { refuseOldCluster } from '../nomad/version.js';
import { place, requireRoom } from '../placement/place.js';
import { refuseLargeContent } from '../store/entry.js';
import { differingPaths } from '../store/files.js';
import { listBusIds, readDeclared } from '../store/store.js';
import { admitToCluster, areRelated, refuseSharedIds, toContent } from './admission.js';
import { declare, placeOf, readForWriting } from './declare.js';
import { retireBelow } from './tree.js';

export async function publish(
  nomad: Nomad,
  input: PublishInput,
  context: Context,
): Promise<Body<PublishResult>> {
  const publication = await readPublication(input, context.signal);
  const { agent, spec, expectedSha256, sha256: inputSha256 } = publication;
  const { busId } = agent;
  const given = toContent(publication);
  const warnings = [...publication.warnings, ...admitToCluster(agent, given, spec.label)];

  for (;;) {
    const before = await readForWriting(nomad, busId);
    const beforeSha256 = before?.sha256 ?? null;
    const fields = { ...placeOf(busId, before), inputSha256, beforeSha256, warnings };
    // As in a seat, a lone spec leaves the assets as they are.
    const content = input.bundle === undefined ? { ...given, assets: before?.assets ?? [] } : given;
    const isSame =
      before?.sha256 === spec.sha256 && differingPaths(before.assets, content.assets).length === 0;
    if (!isSame) {
      if (beforeSha256 !== expectedSha256)
        return {
          ...conflictAt(fields, expectedSha256, beforeSha256),
          ...fields,
          afterSha256: beforeSha256,
        };
      refuseLargeContent(content, spec.label);
      if (!before) await refuseOldCluster(nomad);
      const related = (await listBusIds(nomad)).filter((other) => areRelated(busId, other));
      const others = await Promise.all(
        related.map(async (other) => (await readDeclared(nomad, other))?.agent),
      );
      refuseSharedIds(agent, others, spec.label);
      if (!(await declare(nomad, before, agent, content))) continue;
    }
    if (agent.desiredState === 'retired') await retireOwned(nomad, busId);
    const done = { ...fields, afterSha256: spec.sha256 };
    return {
      status: isSame ? 'unchanged' : 'published',
      ...done,
      node: await nodeFor(nomad, busId, done, true),
    };
  }
}

/** A node knows only its own agent, so it would not follow an owner's spec. */
export async function retireOwned(nomad: Nomad, busId: string): Promise<void> {
  const entry = await readDeclared(nomad, busId);
  if (entry) withRows(busId, { status: 'retired' as const }, await retireBelow(nomad, entry));
}

/** For a writer that has committed. If this fails, the error has `written` as its fields. `needsRoom`: it may have changed the limits. */
export async function nodeFor(
  nomad: Nomad,
  busId: string,
  written: object,
  needsRoom: boolean,
): Promise<string | null> {
  try {
    const hadNode = (await readDeclared(nomad, busId))?.record.node;
    const entry = await place(nomad, busId);
    // So that the next command finds it there. A node that falls silent just now undoes no publish.
    if (entry?.node && !hadNode) await call(nomad, entry, 'ready', {}).catch(asFailure);
    if (entry?.node && hadNode && needsRoom) await requireRoom(nomad, entry);
    return entry?.node?.name ?? null;
  } catch (error) {
    if (!(error instanceof TenureError)) throw error;
    // A failure of the placement itself names the agent, and says so already.
    const message = 'busId' in error.details ? error.message : `${busId} is declared, but: ${error.message}`;
    throw new TenureError(error.code, message, { ...written, node: null });
  }
}
