import fs from 'node:fs';
import { BUILD } from '../base/build-info.js';
import { bestEffort, errorOf } from '../base/errors.js';
import { replaceFile } from '../base/files.js';
import { sha256 } from '../base/hash.js';
import type { ParsedSpec } from '../spec/parsed.js';
import { ensureHostFolder, hostPath, type Site } from './paths.js';
import type { SpecBytes } from './spec-file.js';

const FORMAT_VERSION = 1;
const FAR_BEHIND = 16;

/** The first line of the file: a digest of the second line, and of the parser that produced it. */
function headerFor(payload: string): string {
  return JSON.stringify({ version: FORMAT_VERSION, reader: BUILD.specReaderDigest, sha256: sha256(payload) });
}

/** The parser is slow to load, so it is loaded on first use. */
export async function loadParser(): Promise<(bytes: Uint8Array) => ParsedSpec> {
  return (await import('../spec/parse.js')).parseSpec;
}

export async function parseBytes(bytes: Uint8Array): Promise<ParsedSpec> {
  return (await loadParser())(bytes);
}

/** Parsed specs by the hash of their bytes. Losing it costs time and nothing else. */
export class ParseCache {
  private entries = new Map<string, ParsedSpec>();
  private unsaved = 0;

  constructor(private readonly site: Site) {
    bestEffort(() => {
      const [header, payload = ''] = fs.readFileSync(hostPath(site, 'parse-cache.json'), 'utf8').split('\n');
      if (header === headerFor(payload))
        this.entries = new Map(JSON.parse(payload) as [string, ParsedSpec][]);
    });
  }

  get isEmpty(): boolean {
    return this.entries.size === 0;
  }

  async parse(read: SpecBytes): Promise<ParsedSpec> {
    return this.entries.get(read.sha256) ?? this.parseAnew(read);
  }

  /** Parses the bytes themselves, whatever the cache says of them. */
  async parseAnew(read: Pick<SpecBytes, 'bytes' | 'sha256'>): Promise<ParsedSpec> {
    const parsed = await parseBytes(read.bytes);
    if (!this.entries.has(read.sha256)) this.unsaved += 1;
    this.entries.set(read.sha256, parsed);
    return parsed;
  }

  keepOnly(digests: ReadonlySet<string | null>): void {
    for (const digest of this.entries.keys()) {
      if (digests.has(digest)) continue;
      this.entries.delete(digest);
      this.unsaved += 1;
    }
  }

  /** For writers: where no supervisor keeps the cache, they do, but not at every call. */
  saveIfFarBehind(): void {
    if (this.unsaved >= FAR_BEHIND) this.save();
  }

  save(): void {
    if (this.unsaved === 0) return;
    const payload = JSON.stringify([...this.entries]);
    const failure = errorOf(() => {
      ensureHostFolder(this.site, 'staging');
      replaceFile(hostPath(this.site, 'parse-cache.json'), `${headerFor(payload)}\n${payload}\n`, {
        stagingFolder: hostPath(this.site, 'staging'),
      });
    });
    if (!failure) this.unsaved = 0;
  }
}
