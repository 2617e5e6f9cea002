import fs from 'node:fs';
import * as v from 'valibot';
import { TenureError } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { StoredFormat } from '../../base/json.js';
import type { Site } from '../../catalog/paths.js';
import { agentPath, store } from './folders.js';
import { appendEntries, type Gap, gap } from './ledger.js';
import { hasEnded, SIGHTING } from './sighting.js';

/** A launch that may open conversations which only its keeper would see. */
const LOOKOUT = v.object({ fromMs: v.number(), keeper: SIGHTING, program: v.nullable(SIGHTING) });
type Lookout = v.InferOutput<typeof LOOKOUT>;
const FORMAT = new StoredFormat(1, LOOKOUT);

export function beginLookout(site: Site, busId: string, tag: string, lookout: Lookout): void {
  store(site, agentPath(site, busId, 'lookouts', tag), FORMAT.encode(lookout), { durable: true });
}

export function endLookout(site: Site, busId: string, tag: string): void {
  fs.rmSync(agentPath(site, busId, 'lookouts', tag), { force: true });
}

/** The launches that have run on without their keeper. Those that have ended go into the ledger. */
export function blindSpotsOf(site: Site, busId: string): Gap[] {
  return listFolder(agentPath(site, busId, 'lookouts')).flatMap((tag) => {
    const path = agentPath(site, busId, 'lookouts', tag);
    const lookout = FORMAT.read(path);
    if (lookout === 'damaged') throw new TenureError('io', `${path} is damaged`);
    // The keeper may have ended it, and then itself, since the read.
    if (lookout === 'missing' || !hasEnded(lookout.keeper) || FORMAT.read(path) === 'missing') return [];
    const unseen = gap(
      'unrecorded',
      'its keeper was killed, so it may have had conversations that nobody saw',
      lookout.fromMs,
    );
    if (lookout.program && !hasEnded(lookout.program)) return unseen;
    appendEntries(site, busId, [unseen]);
    endLookout(site, busId, tag);
    return [];
  });
}
