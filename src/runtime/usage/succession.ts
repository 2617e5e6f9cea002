import * as v from 'valibot';
import { TenureError } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { StoredFormat } from '../../base/json.js';
import type { Site } from '../../catalog/paths.js';
import { catchUp } from './catch-up.js';
import { agentPath, store } from './folders.js';

const FORMAT = new StoredFormat(1, v.object({ atMs: v.number() }));
const FILE = 'succession.json';

/** What the ledger has so far stays there, but does not count against the next agent of this name. */
export function closeAccount(site: Site, busId: string): void {
  catchUp(site, busId);
  if (listFolder(agentPath(site, busId)).length > 0)
    store(site, agentPath(site, busId, FILE), FORMAT.encode({ atMs: Date.now() }), { durable: true });
}

/** From when on the ledger is the present agent's. */
export function accountStart(site: Site, busId: string): number {
  const stored = FORMAT.read(agentPath(site, busId, FILE));
  if (stored === 'damaged') throw new TenureError('io', `${agentPath(site, busId, FILE)} is damaged`);
  return stored === 'missing' ? 0 : stored.atMs + 1;
}
