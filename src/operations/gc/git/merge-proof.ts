import { gathering } from '../../../base/gather.js';
import { sha256 } from '../../../base/hash.js';
import { askGit, gitLines, type Place } from './ask.js';

export interface MergeProof {
  by: 'ancestor' | 'same-tree' | 'patch-equivalent';
  /** The default branch. */
  ref: string;
}

export function describeProof({ by, ref }: MergeProof): string {
  return {
    ancestor: `its head is an ancestor of ${ref}`,
    'same-tree': `its head has the same tree as a commit of ${ref}`,
    'patch-equivalent': `its every patch has an equivalent in ${ref}`,
  }[by];
}

interface Commit {
  id: string;
  tree: string;
  isMerge: boolean;
  /** `<`: only the branch has it. `>`: only the head has it. `-`: where the two part. */
  side: string;
}

/** One view of commits' changes, as hashes. Each commit is read once, however many worktrees are compared with it. */
class ChangeHashes {
  private readonly known = new Map<string, string>();
  private readonly readTogether = gathering((lists: string[][]) => this.read(lists.flat()));

  /** `noise` is what may differ between two commits that make the same change. */
  constructor(
    private readonly place: Place,
    private readonly flags: string[],
    private readonly noise: RegExp,
  ) {}

  /** Those of `theirs` that match one of `ours`; undefined if one of `ours` has no match. */
  async match(ours: Commit[], theirs: Commit[]): Promise<Commit[] | undefined> {
    const unknown = [...ours, ...theirs].flatMap(({ id }) => (this.known.has(id) ? [] : id));
    // What git cannot read for one worktree must not fail another.
    if (unknown.length > 0) await this.readTogether(unknown).catch(() => this.read(unknown));
    // An empty commit has no hash, and needs no match.
    const wanted = new Set(ours.flatMap(({ id }) => this.known.get(id) || []));
    const matches = theirs.filter(({ id }) => wanted.has(this.known.get(id) ?? ''));
    return new Set(matches.map(({ id }) => this.known.get(id))).size === wanted.size ? matches : undefined;
  }

  private async read(wanted: string[]): Promise<void> {
    const ids = new Set(wanted.filter((id) => !this.known.has(id)));
    if (ids.size === 0) return;
    const words = ['diff-tree', '--stdin', '--always', '--root', '-r', '--no-renames', ...this.flags];
    const { stdout } = await askGit(this.place, words, { input: `${[...ids].join('\n')}\n` });
    const [, ...parts] = stdout.toString('latin1').split(/(?<=^|\n)([0-9a-f]{40}|[0-9a-f]{64})\n/);
    const texts = new Map(
      parts.flatMap((part, index) => (index % 2 ? [] : [[part, parts[index + 1]] as const])),
    );
    for (const id of ids) {
      const text = texts.get(id);
      // One that git passed over matches nothing.
      this.known.set(id, text === undefined ? id : text && sha256(text.replace(this.noise, '')));
    }
  }
}

/** `git cherry` would read the whole branch again for each worktree, and overlooks merges and white space. */
export class MergeProver {
  private readonly paths: ChangeHashes;
  private readonly patches: ChangeHashes;

  constructor(private readonly place: Place) {
    this.paths = new ChangeHashes(place, ['--raw'], /(?<=^|\n):[^\t]*/g);
    this.patches = new ChangeHashes(place, ['--patch', '--binary'], /(?<=\n)(index |@@ )[^\n]*/g);
  }

  /** Why the work of `head` is known to be in one of these branches, if it is. */
  async prove(head: string, refs: string[]): Promise<MergeProof | undefined> {
    for (const ref of refs) {
      const by = await this.proveIn(head, ref);
      if (by) return { by, ref };
    }
    return undefined;
  }

  private async proveIn(head: string, ref: string): Promise<MergeProof['by'] | undefined> {
    const words = [
      'rev-list',
      '--left-right',
      '--boundary',
      '--format=%m %H %T %P',
      `${ref}...${head}`,
      '--',
    ];
    const commits = (await gitLines(this.place, words)).flatMap((line): Commit[] => {
      const [side = '', id = '', tree = '', ...parents] = line.split(' ');
      return side === 'commit' ? [] : [{ side, id, tree, isMerge: parents.length > 1 }];
    });
    const ours = commits.filter(({ side }) => side === '>');
    if (ours.length === 0) return 'ancestor';
    const tree = ours.find(({ id }) => id === head)?.tree;
    if (commits.some((one) => one.side !== '>' && one.tree === tree)) return 'same-tree';
    // A merge may hold changes of its own, and has no patch to compare.
    if (ours.some(({ isMerge }) => isMerge)) return undefined;
    const theirs = commits.filter(({ side, isMerge }) => side === '<' && !isMerge);
    // Patches are costly, so only those of commits that touch the same files are read.
    const alike = await this.paths.match(ours, theirs);
    return alike && (await this.patches.match(ours, alike)) ? 'patch-equivalent' : undefined;
  }
}
