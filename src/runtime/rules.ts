import fs from 'node:fs';
import * as v from 'valibot';
import { TenureError } from '../base/errors.js';
import { replaceFile } from '../base/files.js';
import { type Shape, StoredFormat } from '../base/json.js';
import { ensureHostFolder, hostPath, identityOf, type Site } from '../catalog/paths.js';
import type { Agent } from '../spec/types.js';

/** What an agent's keeper must know of its spec, which may change while a launch runs. A keeper reads no KDL. */
export type Rules = Pick<Agent, 'budget' | 'owners' | 'autoContinue' | 'stuckAfterMs'>;

const BUDGET = v.exactOptional(v.object({ tokens: v.number(), perMs: v.nullable(v.number()) }));
const RULES: Shape<Rules> = v.object({
  budget: BUDGET,
  owners: v.exactOptional(v.array(v.object({ busId: v.string(), host: v.string(), budget: BUDGET }))),
  autoContinue: v.exactOptional(
    v.object({
      on: v.array(v.picklist(['interrupted', 'error', 'limit'])),
      attempts: v.number(),
      delayMs: v.number(),
    }),
  ),
  stuckAfterMs: v.exactOptional(v.number()),
});
const FORMAT = new StoredFormat(1, RULES);

function rulesPath(site: Site, busId: string): string {
  return hostPath(site, 'rules', identityOf(site, busId));
}

/** Throws if they cannot be read. */
export function readRules(site: Site, busId: string): Rules {
  // This needs no descriptor, so a keeper that has none left still knows that there are no rules.
  if (!fs.statSync(rulesPath(site, busId), { throwIfNoEntry: false })) return {};
  const stored = FORMAT.read(rulesPath(site, busId));
  if (stored === 'damaged') throw new TenureError('io', `${rulesPath(site, busId)} is damaged`);
  return stored === 'missing' ? {} : stored;
}

/** Gives whether they have changed. An agent without any has no file. */
export function writeRules(site: Site, agent: Agent): boolean {
  const { busId, budget, autoContinue, stuckAfterMs, ownerProblem } = agent;
  // An owner's spec that is broken or deleted lifts no budget.
  const { owners } = ownerProblem === undefined ? agent : readRules(site, busId);
  const rules: Rules = {
    ...(budget && { budget }),
    ...(owners && owners.length > 0 && { owners }),
    ...(autoContinue && { autoContinue }),
    ...(stuckAfterMs && { stuckAfterMs }),
  };
  const path = rulesPath(site, busId);
  const isStored = fs.statSync(path, { throwIfNoEntry: false }) !== undefined;
  if (Object.keys(rules).length === 0) return isStored && (fs.rmSync(path, { force: true }), true);
  const text = FORMAT.encode(rules);
  if (isStored && fs.readFileSync(path, 'utf8') === text) return false;
  ensureHostFolder(site, 'rules', 'staging');
  replaceFile(path, text, { durable: true, stagingFolder: hostPath(site, 'staging') });
  return true;
}
