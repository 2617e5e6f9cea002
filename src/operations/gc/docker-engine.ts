import { hostname } from 'node:os';
import * as v from 'valibot';
import { TenureError } from '../../base/errors.js';
import { asShape, parseJsonObject, type Shape } from '../../base/json.js';
import { once } from '../../base/memory.js';
import { linesOf, type RunOptions, runProgram } from '../../platform/run-program.js';

const IDS_AT_ONCE = 500;

const NAMES = v.nullish(v.array(v.string()), []);
const IMAGE_ID = v.pipe(
  v.string(),
  v.regex(/^(sha256:)?[0-9a-f]{64}$/),
  v.transform((id) => (id.includes(':') ? id : `sha256:${id}`)),
);
const FLAG = v.pipe(
  v.picklist(['true', 'false']),
  v.transform((text) => text === 'true'),
);
/** The client prints sizes rounded, in powers of 1000. */
const SIZE = v.pipe(
  v.string(),
  v.regex(/^[\d.e+]+ ?[kMGTP]?B$/),
  v.transform((text) => Math.round(parseFloat(text) * 1000 ** ('kMGTP'.indexOf(text.at(-2) ?? ' ') + 1))),
);

const INFO = v.object({ Name: v.string(), DockerRootDir: v.string(), Containers: v.number() });
const IMAGE = v.object({
  Id: IMAGE_ID,
  Parent: v.fallback(v.optional(IMAGE_ID), undefined),
  RepoTags: NAMES,
  RepoDigests: NAMES,
  Size: v.number(),
});
const CONTAINER = v.object({ Id: v.string(), Name: v.string(), Image: IMAGE_ID });
const CACHE_RECORD = v.object({
  // The client marks a record that is in use with a star.
  ID: v.pipe(
    v.string(),
    v.regex(/^\w+\*?$/),
    v.transform((id) => id.replace('*', '')),
  ),
  Parent: v.optional(v.string(), ''),
  CacheType: v.string(),
  InUse: FLAG,
  Shared: FLAG,
  Size: SIZE,
});
const USAGE = v.object({
  Images: v.array(v.object({ ID: IMAGE_ID, UniqueSize: v.fallback(v.optional(SIZE), undefined) })),
  BuildCache: v.array(CACHE_RECORD),
});

export type Image = v.InferOutput<typeof IMAGE>;
export type CacheRecord = v.InferOutput<typeof CACHE_RECORD>;
type Container = v.InferOutput<typeof CONTAINER>;

/** Without this, the client hands `builder` to buildx, whose chosen builder need not be this engine. */
export const DOCKER_OPTIONS: RunOptions = { cwd: '/', env: { DOCKER_BUILDKIT: '0' } };

function docker(...words: string[]): Promise<string> {
  return runProgram(['docker', ...words], DOCKER_OPTIONS);
}

function incomplete(problem: string): TenureError {
  return new TenureError('io', `the engine's inventory is incomplete: ${problem}`);
}

async function askFor<T>(shape: Shape<T>, ...words: string[]): Promise<T> {
  const answer = asShape(shape, parseJsonObject(await docker(...words)));
  if (answer !== undefined) return answer;
  throw incomplete(`docker ${words.slice(0, 2).join(' ')} gave an answer that tenure cannot read`);
}

export async function listIds(noun: 'image' | 'container'): Promise<string[]> {
  return [...new Set(linesOf(await docker(noun, 'ls', '--all', '--quiet', '--no-trunc')))];
}

async function inspectAll<T>(noun: 'image' | 'container', shape: Shape<T>): Promise<T[]> {
  const ids = await listIds(noun);
  const found: T[] = [];
  for (let start = 0; start < ids.length; start += IDS_AT_ONCE)
    found.push(...(await askFor(v.array(shape), noun, 'inspect', ...ids.slice(start, start + IDS_AT_ONCE))));
  if (found.length === ids.length) return found;
  throw incomplete(`it lists ${ids.length} ${noun}s, but describes ${found.length}`);
}

/** The engine that the `docker` command reaches, at one moment. Each answer is whole, or throws. */
export class Engine {
  private readonly info = once(() => askFor(INFO, 'info', '--format', '{{json .}}'));

  readonly images = once((): Promise<Image[]> => inspectAll('image', IMAGE));

  readonly usage = once(() => askFor(USAGE, 'system', 'df', '--verbose', '--format', '{{json .}}'));

  /** Running or not. */
  readonly containers = once(async (): Promise<Container[]> => {
    const { Containers: count } = await this.info();
    const containers = await inspectAll('container', CONTAINER);
    if (containers.length >= count) return containers;
    throw incomplete(`it has ${count} containers, but lists ${containers.length}`);
  });

  /** Tells this engine from another, and says where on this machine it stores things. */
  async place(): Promise<{ engine: string; storedIn: string | null }> {
    const { Name, DockerRootDir } = await this.info();
    return { engine: `${Name}:${DockerRootDir}`, storedIn: Name === hostname() ? DockerRootDir : null };
  }
}
