import fs from 'node:fs';
import { messageOf } from '../base/errors.js';
import { asResult, type Failure } from '../base/result.js';
import { plural } from '../base/text.js';
import { SpecReader } from '../catalog/discover.js';
import { openSite, type SiteOptions } from '../catalog/site.js';
import { TreeMeter } from '../deletion/measure-tree.js';
import { DEFAULT_GRACE_MS } from '../plugins/layout.js';
import { assess, type Candidate, type CandidateClass } from './assess.js';
import { type Kind, KINDS } from './kinds.js';
import { digestOfManifest, type GcManifest, type GcTotal, MANIFEST_SCHEMA } from './manifest.js';
import { OWNERS } from './owners.js';
import { Survey } from './survey.js';

export interface AuditOptions extends SiteOptions {
  /** Default: all. */
  kinds?: readonly Kind[] | undefined;
  graceMs?: number | undefined;
  /** Told what is being worked on. */
  onProgress?: ((activity: string) => void) | undefined;
}

export type GcResult = GcManifest | Failure<'tenure.gc.v1'>;

/** Finds and judges what could be reclaimed. Writes nothing but `output`. */
export function audit(options: AuditOptions & { output?: string | undefined }): Promise<GcResult> {
  return asResult(MANIFEST_SCHEMA, async () => {
    const manifest = await freeze(new SpecReader(openSite(options)), options);
    if (options.output !== undefined)
      fs.writeFileSync(options.output, `${JSON.stringify(manifest, null, 2)}\n`);
    return manifest;
  });
}

export async function freeze(reader: SpecReader, options: AuditOptions): Promise<GcManifest> {
  const kinds = KINDS.filter((kind) => options.kinds?.includes(kind) ?? true);
  const graceMs = options.graceMs ?? DEFAULT_GRACE_MS;
  const survey = await Survey.take(reader, { graceMs });
  const listed: { kind: Kind; path: string }[] = [];
  for (const kind of kinds) {
    options.onProgress?.(`searching for the kind ${kind}`);
    try {
      for (const path of [...new Set(await OWNERS[kind].list(survey))].sort()) listed.push({ kind, path });
    } catch (error) {
      survey.errors.add(`the kind ${kind} cannot be listed: ${messageOf(error)}`);
    }
  }

  const meter = new TreeMeter(new Set(listed.map(({ path }) => path)));
  const candidates: Candidate[] = [];
  const piledUp = new Map<Kind, number>();
  for (const [index, { kind, path }] of listed.entries()) {
    options.onProgress?.(`judging ${index + 1} of ${listed.length}: ${path}`);
    const assessment = await assess(kind, path, meter, () => survey);
    if (!assessment) continue;
    candidates.push(assessment.candidate);
    if (!assessment.isWanted) piledUp.set(kind, (piledUp.get(kind) ?? 0) + assessment.candidate.bytes);
  }
  const totalOf = (name: CandidateClass): GcTotal => {
    const chosen = candidates.filter((candidate) => candidate.class === name);
    return { count: chosen.length, bytes: chosen.reduce((sum, { bytes }) => sum + bytes, 0) };
  };
  const hidden = totalOf('safe_now').count > 0 ? survey.openPaths().hiddenPids.length : 0;
  if (hidden > 0)
    survey.notes.add(
      `Linux hides the open files of ${plural(hidden, 'pid')} from this user, so those veto nothing`,
    );

  const content: Omit<GcManifest, 'digest'> = {
    schema: MANIFEST_SCHEMA,
    status: survey.errors.size > 0 || totalOf('unknown').count > 0 ? 'incomplete' : 'ok',
    createdAt: new Date().toISOString(),
    scope: { ...survey.site, kinds, graceMs },
    candidates,
    totals: {
      safe_now: totalOf('safe_now'),
      safe_after_closeout: totalOf('safe_after_closeout'),
      retain: totalOf('retain'),
      unknown: totalOf('unknown'),
    },
    growth: [...piledUp]
      .map(([kind, bytes]) => ({ kind, bytes, advice: OWNERS[kind].growth }))
      .sort((a, b) => b.bytes - a.bytes),
    errors: [...survey.errors],
    notes: [...survey.notes],
  };
  return { ...content, digest: digestOfManifest(content) };
}
