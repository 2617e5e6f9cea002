import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { readSpecFile } from '../../catalog/spec-file.js';
import { FolderWatches } from '../../platform/watches.js';
import { findCheckout, runGit } from '../../supervisor/render/git.js';

// A new checkout sends no event, and nor does one whose refs are in a reftable.
const FRESH_MS = 60_000;
const REFTABLE_HEAD = 'ref: refs/heads/.invalid';
const SHORT_HASH = 7;
const UNREADABLE = '?';

// A plain read would hang on a FIFO.
const firstLineOf = (path: string): string => readSpecFile(path, 'cut').bytes.toString().split('\n')[0] ?? '';

/** The branch that each folder is on. It reads git's own file, since a fleet would take many runs of git. */
export class Branches {
  private readonly byFolder = new Map<string, { branch: string | null; readAtMs: number }>();
  private readonly watches = new FolderWatches(() => undefined);

  constructor(private readonly onChange: () => void) {}

  /** Null outside a checkout, and until it has been read. */
  of(folder: string): string | null {
    const known = this.byFolder.get(folder) ?? { branch: null, readAtMs: -Infinity };
    if (performance.now() - known.readAtMs < FRESH_MS) return known.branch;
    known.readAtMs = performance.now();
    this.byFolder.set(folder, known);
    void this.read(folder)
      .catch(() => UNREADABLE)
      .then((branch) => {
        if (branch === known.branch) return;
        known.branch = branch;
        this.onChange();
      });
    return known.branch;
  }

  close(): void {
    this.watches.close();
  }

  private async read(folder: string): Promise<string | null> {
    const checkout = findCheckout(join(folder, '.git'));
    if (checkout === undefined) return null;
    const dotGit = join(checkout, '.git');
    const gitFolder = fs.statSync(dotGit).isDirectory()
      ? dotGit
      : resolve(checkout, firstLineOf(dotGit).replace(/^gitdir: /, ''));
    this.watches.watch(gitFolder, (name) => {
      if (name !== 'HEAD' && name !== null) return;
      for (const known of this.byFolder.values()) known.readAtMs = -Infinity;
      this.onChange();
    });
    const head = firstLineOf(join(gitFolder, 'HEAD'));
    if (head === REFTABLE_HEAD)
      return (await runGit(checkout, ['branch', '--show-current'])).trim() || 'HEAD';
    return /^ref: (?:refs\/heads\/)?(.*)/.exec(head)?.[1] ?? head.slice(0, SHORT_HASH);
  }
}
