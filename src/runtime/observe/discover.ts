import fs from 'node:fs';
import { basename } from 'node:path';
import { ADAPTER_NAMES } from '../../adapters/names.js';
import { errnoOf, ifPresent, messageOf } from '../../base/errors.js';
import { gathering } from '../../base/gather.js';
import { remembered } from '../../base/memory.js';
import { pacer } from '../../base/pacer.js';
import { Declarations, type SpecFile } from '../../catalog/declarations.js';
import { loadParser, ParseCache } from '../../catalog/parse-cache.js';
import type { Site } from '../../catalog/paths.js';
import { readSpecFile, type SpecBytes } from '../../catalog/spec-file.js';
import { type FolderVisitor, OTHER_FORMATS, RESERVED_FOLDERS, walkCatalog } from '../../catalog/walk.js';
import type { ParsedSpec } from '../../spec/parsed.js';
import { impliedId } from '../../spec/place.js';
import type { OwnProfile } from '../../spec/profile/profile.js';
import { resolveSpec } from '../../spec/resolve.js';
import type { IssueCode, Place, ResolvedSpec } from '../../spec/types.js';
import { readOwnProfiles } from './own-profiles.js';

/** Finds and reads a catalog's specs. Each `read` goes to the disk anew and parses only what changed. */
export class SpecReader {
  readonly cache: ParseCache;
  private previous = new Map<string, SpecFile>();
  private profiles: OwnProfile[] = [];
  private readonly otherHosts = new Map<string, SpecReader>();
  private readonly readTogether = gathering(async (distrusted: (SpecBytes | undefined)[]) => {
    const specs = distrusted.filter((spec) => spec !== undefined);
    const pace = pacer();
    for (const spec of specs) await Promise.all([this.cache.parseAnew(spec), pace()]);
    const digests = new Set<string | null>(specs.map(({ sha256 }) => sha256));
    for (const [key, file] of this.previous) if (digests.has(file.sha256)) this.previous.delete(key);
    return this.readVisiting();
  });

  constructor(readonly site: Site) {
    this.cache = new ParseCache(site);
  }

  /** A spec that names no host belongs to whichever host asks, so a command must ask as its agent's host. */
  forHost(host: string): SpecReader {
    if (host === this.site.host) return this;
    return remembered(this.otherHosts, host, () => new SpecReader({ ...this.site, host }));
  }

  /** Calls that come together share one read. */
  read(): Promise<Declarations> {
    return this.readTogether(undefined);
  }

  async readVisiting(visit?: FolderVisitor): Promise<Declarations> {
    const walk = walkCatalog(this.site.catalog, visit);
    const files = await this.readProfileFiles();
    const isRead = new Set(files.map((file) => file.relativePath));
    for (const relativePath of walk.files.filter((one) => !isRead.has(one))) {
      const file = await this.readFile(relativePath);
      if (file && !isArchived(file)) files.push(file);
    }
    // What is wrong with a profile may depend on another, so those are not remembered.
    this.previous = new Map(
      files.flatMap((file) => (isRead.has(file.relativePath) ? [] : [[file.relativePath, file]])),
    );
    this.cache.keepOnly(new Set(files.map((file) => file.sha256)));
    const seats = walk.seats.map((seat) => ({ ...seat, busId: `${seat.host}.${seat.identity}` }));
    return new Declarations(this.site, files, seats, walk.unreadable);
  }

  /** The catalog's own profiles, for a spec that is not in it yet. */
  async readProfiles(): Promise<OwnProfile[]> {
    await this.readProfileFiles();
    return this.profiles;
  }

  /** With the profiles of the last read. */
  resolve(parsed: ParsedSpec, place: Place): ResolvedSpec {
    return resolveSpec(parsed, place, ADAPTER_NAMES, this.profiles);
  }

  /** `earlier`, with one file read anew. */
  async reread(earlier: Declarations, relativePath: string): Promise<Declarations> {
    const file = await this.readFile(relativePath);
    const files = earlier.files.flatMap((other) =>
      other.relativePath === relativePath ? (file ?? []) : other,
    );
    return new Declarations(this.site, files, earlier.seats, earlier.unreadableFolders);
  }

  /** Does the slow part of a first `read`, so that a writer need not do it while holding the lock. */
  async warmUp(): Promise<void> {
    await loadParser();
    if (this.cache.isEmpty) await this.read();
  }

  /** Like `read`, but parses these bytes again, so that no decision about them rests on the cache. */
  readWithFreshParseOf(spec: SpecBytes): Promise<Declarations> {
    return this.readTogether(spec);
  }

  private async readProfileFiles(): Promise<SpecFile[]> {
    const { profiles, files } = await readOwnProfiles(this.site.catalog, (path) => this.readFile(path));
    if (JSON.stringify(profiles) !== JSON.stringify(this.profiles)) {
      this.profiles = profiles;
      this.previous.clear();
    }
    return files;
  }

  private async readFile(relativePath: string): Promise<SpecFile | undefined> {
    const path = `${this.site.catalog}/${relativePath}`;
    const place: Place = { relativePath, askingHost: this.site.host };
    const describe = (sha256: string | null, spec: ResolvedSpec): SpecFile => {
      return { path, relativePath, sha256, impliedId: impliedId(place), ...spec };
    };
    const broken = (code: IssueCode, message: string): SpecFile =>
      describe(null, { nodes: [], issues: [{ severity: 'error', code, message, line: 1, column: 1 }] });

    if (OTHER_FORMATS.has(basename(path))) {
      const message = 'tenure reads only KDL specs; write this one as agent.kdl';
      return { ...broken('unsupported-format', message), impliedId: null };
    }
    let read: SpecBytes;
    try {
      read = readSpecFile(path, 'cut');
    } catch (error) {
      if (errnoOf(error) === undefined) return broken('parse-error', messageOf(error));
      if (errnoOf(error) !== 'ENOENT') return broken('unreadable', messageOf(error));
      const isLink = ifPresent(() => fs.lstatSync(path))?.isSymbolicLink();
      return isLink ? broken('parse-error', 'this symlink leads nowhere; fix or remove it') : undefined;
    }
    const known = this.previous.get(relativePath);
    if (known?.sha256 === read.sha256) return known;
    return describe(read.sha256, this.resolve(await this.cache.parse(read), place));
  }
}

/** `agents/archive/` holds old specs, unless they say that their host really has that name. */
export function isArchived(file: SpecFile): boolean {
  const [top, folder = ''] = file.relativePath.split('/');
  if (top !== 'agents' || !RESERVED_FOLDERS.has(folder)) return false;
  return !file.nodes.some(({ agent }) => agent?.declares.host && agent.host === folder);
}

export function discover(site: Site): Promise<Declarations> {
  return new SpecReader(site).read();
}
