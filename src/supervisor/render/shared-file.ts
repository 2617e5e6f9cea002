import { addTo } from '../../base/groups.js';
import { sha256 } from '../../base/hash.js';
import { wantedIds } from './entries.js';
import { isArgumentList } from './json-merge.js';
import { canonical } from './json.js';
import { expandOperand, type FileDirective, fileDirectives, type Sources, toEdit } from './operands.js';
import { ancestors, realDestination, realWorkspace } from './paths.js';
import { orRefusal, Refusal } from './refusal.js';
import type { Edit, Json, RenderSubject, Upsert } from './types.js';

/** What one agent does to one file. */
export interface Claim {
  subject: RenderSubject;
  directives: FileDirective[];
}

/** Which agents render to which file. A path that cannot be resolved claims nothing; its own plan says why. */
export class Claims {
  private readonly byWorkspace = new Map<string, RenderSubject[]>();
  private readonly byPath = new Map<string, Claim[]>();

  constructor(subjects: readonly RenderSubject[]) {
    for (const subject of subjects) {
      const workspace = orRefusal(() => realWorkspace(subject.workspace));
      if (!(workspace instanceof Refusal)) addTo(this.byWorkspace, workspace, subject);
    }
  }

  /** A workspace's destinations are resolved only when a file in it is first asked for. */
  at(path: string): Claim[] {
    for (const workspace of ancestors(path)) {
      for (const subject of this.byWorkspace.get(workspace) ?? []) this.add(subject, workspace);
      this.byWorkspace.delete(workspace);
    }
    return this.byPath.get(path) ?? [];
  }

  private add(subject: RenderSubject, workspace: string): void {
    const groups = new Map<string, FileDirective[]>();
    for (const directive of fileDirectives(subject)) {
      const path = orRefusal(() => realDestination(workspace, expandOperand(directive.destination, subject)));
      if (!(path instanceof Refusal)) addTo(groups, path, directive);
    }
    for (const [path, directives] of groups) addTo(this.byPath, path, { subject, directives });
  }
}

/** Agents that do just the same to a file. `edits` is null for those whose render fails. */
export interface Party {
  signature: string;
  edits: Edit[] | null;
  claims: Claim[];
}

type Style = 'ensure-line' | 'json-upsert' | 'other';

/** All the claims on one file, indexed so that an agent is compared only with those that it may differ from. */
export class SharedFile {
  private readonly parties = new Map<string, Party>();
  private readonly byStyle = new Map<Style, Party[]>();
  /** By JSON key path, then by what is asked of it. */
  private readonly byDemand = new Map<string, Map<string, Party[]>>();
  private wanted: Set<string> | undefined;

  constructor(claims: Claim[], sources: Sources) {
    for (const claim of claims) {
      const edits = editsOf(claim, sources);
      const signature = signatureOf(edits);
      const party = this.parties.get(signature) ?? this.addParty({ signature, edits, claims: [] });
      party.claims.push(claim);
    }
  }

  /** Every party that `edits` may be at odds with. */
  *suspectsOf(edits: Edit[]): Generator<Party> {
    const seen = new Set([signatureOf(edits)]);
    for (const parties of this.differingFrom(edits))
      for (const party of parties) {
        if (!seen.has(party.signature)) yield party;
        seen.add(party.signature);
      }
  }

  /** Whether any agent asks for this JSON entry. */
  wants(id: string): boolean {
    this.wanted ??= wantedIds([...this.parties.values()].flatMap(({ edits }) => edits ?? []));
    return this.wanted.has(id);
  }

  private *differingFrom(edits: Edit[]): Generator<Party[]> {
    const own = styleOf(edits);
    for (const [style, parties] of this.byStyle) if (style !== own || own === 'other') yield parties;
    for (const [keys, demand] of demandsOf(edits))
      for (const [other, parties] of this.byDemand.get(keys) ?? []) if (other !== demand) yield parties;
  }

  private addParty(party: Party): Party {
    this.parties.set(party.signature, party);
    addTo(this.byStyle, styleOf(party.edits), party);
    for (const [keys, demand] of demandsOf(party.edits ?? [])) {
      const demands = this.byDemand.get(keys) ?? new Map<string, Party[]>();
      this.byDemand.set(keys, demands);
      addTo(demands, demand, party);
    }
    return party;
  }
}

/** Whether a claim still does what its party did when it was indexed; the source of a `copy` may have changed. */
export function isUnchanged(party: Party, claim: Claim, sources: Sources): boolean {
  return signatureOf(editsOf(claim, sources)) === party.signature;
}

function editsOf({ subject, directives }: Claim, sources: Sources): Edit[] | null {
  const edits = orRefusal(() => directives.map((directive) => toEdit(directive, subject, sources)));
  return edits instanceof Refusal ? null : edits;
}

function signatureOf(edits: Edit[] | null): string {
  const parts = edits?.map((edit) => {
    if (edit.kind === 'replace') return [edit.kind, sha256(edit.bytes)];
    return edit.kind === 'ensure-line' ? [edit.kind, edit.line] : [edit.arrays, canonical(edit.patch)];
  });
  return JSON.stringify(parts ?? null);
}

function styleOf(edits: Edit[] | null): Style {
  const kind = edits?.[0]?.kind ?? 'replace';
  return kind !== 'replace' && edits?.every((edit) => edit.kind === kind) ? kind : 'other';
}

/** Two merges that ask the same of every key that both name cannot undo each other. */
function demandsOf(edits: Edit[]): [keys: string, demand: string][] {
  const walk = (value: Json, keys: string, arrays: Upsert['arrays']): [string, string][] => {
    if (!(value instanceof Map))
      return [[keys, Array.isArray(value) && arrays === 'merge' ? 'an array' : canonical(value)]];
    const below = [...value].flatMap(([key, member]) =>
      walk(member, keys + JSON.stringify(key), isArgumentList(member, key) ? 'replace' : arrays),
    );
    return [[keys, 'an object'], ...below];
  };
  return edits.flatMap((edit) => (edit.kind === 'json-upsert' ? walk(edit.patch, '', edit.arrays) : []));
}
