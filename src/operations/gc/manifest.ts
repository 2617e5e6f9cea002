import fs from 'node:fs';
import * as v from 'valibot';
import { ifPresent, TenureError } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import type { Candidate, CandidateClass } from './assess.js';
import { type Room, volumeOf } from './free-space.js';
import { type Kind, KINDS, type Reach } from './scope.js';

export const MANIFEST_SCHEMA = 'tenure.gc.v1';

export interface GcScope extends Reach {
  catalog: string;
  host: string;
  kinds: Kind[];
}

export interface GcTotal {
  count: number;
  bytes: number;
}

export interface GcManifest {
  schema: 'tenure.gc.v1';
  /** `incomplete`: a read failed, or a candidate is `unknown`. The others can be applied all the same. */
  status: 'ok' | 'incomplete';
  /** ISO 8601. */
  createdAt: string;
  scope: GcScope;
  /** The audit stopped measuring once this much was `safe_now`. */
  targetBytes: number | null;
  candidates: Candidate[];
  /** How many things of each kind were found but, for the target's sake, neither measured nor judged. */
  leftOut: { kind: Kind; count: number }[];
  totals: Record<CandidateClass, GcTotal>;
  /** The file systems of the catalog and the candidates, with how much on each is `safe_now`. */
  volumes: (Room & { safeBytes: number })[];
  /** The kinds that are piling up, largest first, and how to stop each. */
  growth: { kind: Kind; bytes: number; advice: string }[];
  /** Failed reads, which may hide candidates. */
  errors: string[];
  /** What was left out on purpose. */
  notes: string[];
  /** The SHA-256 of all the rest, as compact JSON with sorted keys. */
  digest: string;
}

/** The parts of a manifest that `gc apply` relies on. Older manifests have only some of them. */
const APPLICABLE = v.object({
  scope: v.object({
    catalog: v.string(),
    host: v.string(),
    graceMs: v.number(),
    repos: v.optional(v.array(v.string()), []),
    roots: v.optional(v.array(v.string()), []),
    maxDepth: v.nullish(v.number(), null),
  }),
  targetBytes: v.nullish(v.number(), null),
  candidates: v.array(v.object({ path: v.string(), kind: v.picklist(KINDS), reasons: v.array(v.string()) })),
});

export function digestOfManifest(content: object): string {
  const sorted = (_: string, value: unknown): unknown =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return sha256(JSON.stringify({ ...content, digest: undefined }, sorted));
}

/** The digest guards against accidents. It grants nothing, since every candidate is judged again. */
export function readManifestFile(site: Site, file: string): GcManifest {
  const again = `To make a new one: ${commandFor(site, 'gc', '--output', file === '-' ? 'FILE' : file)}`;
  const refusal = (problem: string): TenureError =>
    new TenureError(
      'invalid-manifest',
      `${file === '-' ? 'The input' : file} ${problem}, so nothing was removed. ${again}`,
    );
  const text = ifPresent(() => fs.readFileSync(file === '-' ? 0 : file, 'utf8'));
  if (text === undefined) throw new TenureError('not-found', `There is no manifest ${file}. ${again}`);
  const stored = parseJsonObject(text);
  if (stored?.schema !== MANIFEST_SCHEMA) throw refusal(`is not a ${MANIFEST_SCHEMA} manifest`);
  if (stored.digest !== digestOfManifest(stored))
    throw refusal('was edited after the audit (to apply a part, use --only)');

  const applicable = asShape(APPLICABLE, stored);
  if (!applicable) throw refusal('holds what this tenure does not know');
  const { scope, targetBytes } = applicable;
  if (scope.catalog !== site.catalog || scope.host !== site.host)
    throw refusal(`is for the host ${scope.host} of ${scope.catalog}`);
  const manifest = stored as unknown as GcManifest;
  const candidates = manifest.candidates.map((one) =>
    one.volume === undefined ? { ...one, volume: volumeOf(one.path) } : one,
  );
  return { ...manifest, scope: { ...manifest.scope, ...scope }, targetBytes, candidates };
}
