import fs from 'node:fs';
import pLimit from 'p-limit';
import { messageOf } from '../../base/errors.js';
import { PRIVATE_FILE, withDescriptor } from '../../base/files.js';
import { plural } from '../../base/text.js';
import { orAborted, throwIfAborted } from '../../base/time.js';
import { TreeMeter } from '../../catalog/deletion/measure-tree.js';
import { forAnyShell, openSite } from '../../catalog/site.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { size, text, type Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { assess, type Assessment, type Candidate, type CandidateClass } from './assess.js';
import { measureRoom, volumeOf } from './free-space.js';
import { digestOfManifest, type GcManifest, type GcTotal, MANIFEST_SCHEMA } from './manifest.js';
import { OWNERS } from './owners.js';
import { type Kind, PROGRESS, resolveScope, SCOPE } from './scope.js';
import { Survey } from './survey.js';

export type GcContext = Context<typeof PROGRESS>;

interface Listed {
  kind: Kind;
  path: string;
}

// Each mostly waits for git, and they share some of their questions.
const WORKTREES_AT_ONCE = 16;

const INPUT = {
  ...SCOPE,
  targetBytes: size('Stop measuring once this much is safe to reclaim, such as 30GiB'),
  output: text('FILE', 'Write the manifest here, for gc apply'),
};

type Input = Values<typeof INPUT>;

/** In place, since the path may be a pipe or a device, and the disk may have no room for a second copy. */
function writePrivately(path: string, text: string): void {
  withDescriptor(path, 'w', (fd) => {
    if (fs.fstatSync(fd).isFile()) fs.fchmodSync(fd, PRIVATE_FILE);
    fs.writeFileSync(fd, text);
  });
}

export function freeze(reader: SpecReader, input: Input, context: GcContext): Promise<GcManifest> {
  // One step can take minutes, as when a container engine does not answer.
  return orAborted(judgeAll(reader, input, context), context.signal);
}

async function judgeAll(reader: SpecReader, input: Input, context: GcContext): Promise<GcManifest> {
  const { kinds, ...reach } = resolveScope(input);
  const { targetBytes = null, askRegistry, acceptUnproven } = input;
  const survey = await Survey.take(reader, { ...reach, askRegistry, acceptUnproven });
  const listed = await listAll(survey, kinds, context);

  const meter = new TreeMeter(new Set(listed.map(({ path }) => path)));
  const candidates: Candidate[] = [];
  const leftOut: Listed[] = [];
  const piledUp = new Map<Kind, number>();
  let safeBytes = 0;
  const judge = ({ kind, path }: Listed, index: number): Promise<Assessment | undefined> => {
    nextStep(context, `judging ${index + 1} of ${listed.length}: ${path}`);
    return assess(kind, path, meter, () => survey);
  };
  const take = (assessment: Assessment | undefined): void => {
    if (!assessment) return;
    const { candidate, judgement } = assessment;
    const { kind, bytes } = candidate;
    candidates.push(candidate);
    if (candidate.class === 'safe_now') safeBytes += bytes;
    if (!judgement?.isWanted) piledUp.set(kind, (piledUp.get(kind) ?? 0) + bytes);
  };
  for (const kind of kinds) {
    const ofKind = [...listed.entries()].filter(([, one]) => one.kind === kind);
    // With a target, each verdict decides whether the next is needed.
    if (kind === 'worktree' && targetBytes === null)
      (await pLimit(WORKTREES_AT_ONCE).map(ofKind, ([index, one]) => judge(one, index))).forEach(take);
    else
      for (const [index, one] of ofKind)
        if (targetBytes !== null && (safeBytes >= targetBytes || kind === 'conversation')) leftOut.push(one);
        else take(await judge(one, index));
  }
  const totalOf = (name: CandidateClass, among = candidates): GcTotal => {
    const chosen = among.filter((candidate) => candidate.class === name);
    return { count: chosen.length, bytes: chosen.reduce((sum, { bytes }) => sum + bytes, 0) };
  };
  const hidden = totalOf('safe_now').count > 0 ? survey.openPaths().hiddenPids.length : 0;
  if (hidden > 0)
    survey.notes.add(
      `Linux hides the open files of ${plural(hidden, 'pid')} from this user, so only their command lines and mounts hold anything`,
    );
  const volumes = [volumeOf(survey.site.catalog), ...candidates.flatMap(({ volume }) => volume ?? [])];

  const content: Omit<GcManifest, 'digest'> = {
    schema: MANIFEST_SCHEMA,
    status: survey.errors.size > 0 || totalOf('unknown').count > 0 ? 'incomplete' : 'ok',
    createdAt: new Date().toISOString(),
    scope: { ...survey.site, kinds, ...reach },
    targetBytes,
    candidates,
    leftOut: kinds
      .map((kind) => ({ kind, count: leftOut.filter((one) => one.kind === kind).length }))
      .filter(({ count }) => count > 0),
    totals: {
      safe_now: totalOf('safe_now'),
      safe_after_closeout: totalOf('safe_after_closeout'),
      retain: totalOf('retain'),
      unknown: totalOf('unknown'),
    },
    volumes: measureRoom(volumes).map((room) => {
      const there = candidates.filter(({ volume }) => volume === room.path);
      return { ...room, safeBytes: totalOf('safe_now', there).bytes };
    }),
    growth: [...piledUp]
      .map(([kind, bytes]) => {
        const { growth } = OWNERS[kind];
        return { kind, bytes, advice: typeof growth === 'string' ? growth : growth(reach) };
      })
      .sort((a, b) => b.bytes - a.bytes),
    errors: [...survey.errors],
    notes: [...survey.notes],
  };
  return { ...content, digest: digestOfManifest(content) };
}

function nextStep({ signal, events }: GcContext, activity: string): void {
  throwIfAborted(signal);
  events.onProgress?.(activity);
}

async function listAll(survey: Survey, kinds: Kind[], context: GcContext): Promise<Listed[]> {
  const listed: Listed[] = [];
  for (const kind of kinds) {
    nextStep(context, `searching for the kind ${kind}`);
    try {
      const paths = [...new Set(await OWNERS[kind].list(survey))];
      for (const path of OWNERS[kind].isOrdered ? paths : paths.sort()) listed.push({ kind, path });
    } catch (error) {
      survey.errors.add(`the kind ${kind} cannot be listed: ${messageOf(error)}`);
    }
  }
  return listed;
}

export default defineOperation({
  summary: 'Show what could be reclaimed from the disk; "gc apply" removes it',
  effect: 'reads',
  onCluster: 'local-only',
  input: INPUT,
  events: PROGRESS,

  /** Finds and judges what could be reclaimed. Writes nothing but `output`. */
  async run(input, context): Promise<GcManifest> {
    const site = openSite(input.output === undefined ? context.site : forAnyShell(context.site));
    const manifest = await freeze(new SpecReader(site), input, context);
    if (input.output !== undefined) writePrivately(input.output, `${JSON.stringify(manifest, null, 2)}\n`);
    return manifest;
  },
});
