import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { ifPresent, TenureError } from '../../../base/errors.js';
import { listFolder, makeFolderDurably, replaceFile, syncFolder } from '../../../base/files.js';
import { sha256 } from '../../../base/hash.js';
import { StoredFormat } from '../../../base/json.js';
import { compareText, toPlainLine } from '../../../base/text.js';
import type { Place } from './place.js';

const ID = /^[0-9a-f]{12}$/;
const TOKEN = /^tenure_([0-9a-f]{12})_[0-9a-f]{64}$/;
const LONGEST_NAME = 60;

export interface TokenInfo {
  /** Not secret. It is also the middle part of the token. */
  id: string;
  name: string;
  /** `device`: a browser that has opened a link. `api`: made by `serve token add`. */
  kind: 'device' | 'api';
  isReadOnly: boolean;
  /** ISO 8601. */
  createdAt: string;
  /** It was made for another `NOMAD_ADDR`, region or namespace, and opens only a `serve` that has those. */
  isElsewhere?: true;
}

const FORMAT = new StoredFormat(
  1,
  v.object({
    name: v.string(),
    kind: v.picklist(['device', 'api']),
    isReadOnly: v.boolean(),
    createdAt: v.string(),
    sha256: v.string(),
    place: v.optional(v.string()),
  }),
);

/** One file for each token, with its hash. A token is random, so a plain hash is enough. */
export class Tokens {
  private readonly folder: string;

  constructor(private readonly place: Place) {
    this.folder = place.tokens;
  }

  add({ name, kind, isReadOnly }: Omit<TokenInfo, 'id' | 'createdAt'>): TokenInfo & { token: string } {
    const id = randomBytes(6).toString('hex');
    const token = `tenure_${id}_${randomBytes(32).toString('hex')}`;
    const info = {
      name: toPlainLine(name, LONGEST_NAME),
      kind,
      isReadOnly,
      createdAt: new Date().toISOString(),
    };
    makeFolderDurably(this.folder);
    replaceFile(this.pathOf(id), FORMAT.encode({ ...info, sha256: sha256(token), place: this.place.name }), {
      durable: true,
    });
    return { id, ...info, token };
  }

  /** Undefined unless it is a token that lets its bearer in here. */
  check(token: string): TokenInfo | undefined {
    const info = this.find(token);
    return info?.isElsewhere ? undefined : info;
  }

  find(token: string): TokenInfo | undefined {
    const [, id] = TOKEN.exec(token) ?? [];
    const stored = id === undefined ? undefined : this.read(id);
    return stored?.hash === sha256(token) ? stored.info : undefined;
  }

  /** Oldest first. */
  list(): TokenInfo[] {
    return listFolder(this.folder)
      .map((name) => name.replace(/\.json$/, ''))
      .flatMap((id) => (ID.test(id) && this.read(id)?.info) || [])
      .sort((a, b) => compareText(a.createdAt, b.createdAt));
  }

  /** False if there is none with this id. */
  revoke(id: string): boolean {
    if (!ID.test(id) || !ifPresent(() => (fs.unlinkSync(this.pathOf(id)), true))) return false;
    syncFolder(this.folder);
    return true;
  }

  private read(id: string): { hash: string; info: TokenInfo } | undefined {
    const stored = FORMAT.read(this.pathOf(id));
    if (stored === 'missing') return undefined;
    if (stored === 'damaged')
      throw new TenureError('io', `The token ${id} is damaged. To revoke it: tenure serve token rm ${id}`);
    const { sha256: hash, place = this.place.name, ...info } = stored;
    return { hash, info: { id, ...info, ...(place !== this.place.name && { isElsewhere: true }) } };
  }

  private pathOf(id: string): string {
    return join(this.folder, `${id}.json`);
  }
}
