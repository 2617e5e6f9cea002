import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { TenureError } from '../../base/errors.js';
import { realPathIfPresent } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { type Declarations, refuseFailedReads, type SpecFile } from '../../catalog/declarations.js';
import { issuesOfSpec, type SpecIssue, toSpecIssue } from '../../catalog/issue.js';
import { canonicalSpecPath } from '../../catalog/paths.js';
import { readSpecFile } from '../../catalog/spec-file.js';
import { isArchived, SpecReader } from '../../runtime/observe/discover.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';
import { errorAt, FILE_START } from '../../spec/diagnostics.js';
import type { Agent } from '../../spec/types.js';
import { ancestors } from '../../supervisor/render/paths.js';
import { whyNotPublishable } from '../lifecycle/admission.js';
import { type Bundle, type BundleEntry, readBundle } from '../lifecycle/bundle.js';
import { danglingLinks, missingSubmodules, passedOver } from './passed-over.js';

const EMPTY_DIGEST = sha256('');

/** One agent of the folder that is applied. */
export interface Wanted extends Pick<Bundle, 'spec' | 'assets'> {
  agent: Agent;
  /** Its spec as that was found. */
  file: SpecFile;
}

export interface Source {
  wanted: Wanted[];
  issues: SpecIssue[];
  /** What may be meant as an agent, but is not read as one. */
  doubts: SpecIssue[];
  /** Places whose content is unknown, and may be an agent. */
  unseen: SpecIssue[];
}

/** Reads a folder by the rules of a catalog. What cannot be read is an error, since an agent that is missed is pruned. */
export async function readSource(folder: string, host: string): Promise<Source> {
  const reader = new SpecReader({ catalog: folder, host });
  const searched: string[] = [];
  const seats: string[] = [];
  const declarations = await reader.readVisiting((path, isSeat) => {
    if (!isSeat) refuseDanglingLinks(folder, path);
    (isSeat ? seats : searched).push(path);
  });
  refuseFailedReads(declarations.failedReads);
  const issues = declarations.files.flatMap((file) => issuesOfSpec(file.path, file, file.impliedId?.busId));
  const parents = new Set(
    declarations.files.flatMap(({ relativePath }) => foldersAbove(dirname(relativePath))),
  );
  const wanted: Wanted[] = [];

  for (const file of declarations.files) {
    const agent = file.nodes[0]?.agent;
    // A catalog passes over such a file, but here it may be a failed save, whose agent would be pruned.
    if (file.sha256 === EMPTY_DIGEST && file.issues.length === 0)
      issues.push(
        toSpecIssue(file.path, null, errorAt(FILE_START, 'This file is empty; fill or remove it.')),
      );
    if (!agent) continue;
    const problem = await whyUnfit(reader, declarations, file, agent);
    if (problem) issues.push(problem);
    else wanted.push({ agent, file, ...readFiles(folder, file, !parents.has(dirname(file.relativePath))) });
  }
  // Even without a prune, the assets that such a folder stands for would be taken out of the seat.
  const assetFolders = wanted.flatMap(({ file, assets }) =>
    assets.flatMap((asset) => (asset.file ? [] : join(dirname(file.path), asset.path))),
  );
  for (const issue of await missingSubmodules(assetFolders)) issues.push({ ...issue, severity: 'error' });
  const unseen = [...danglingLinks(folder, searched), ...(await missingSubmodules([...searched, ...seats]))];
  return { wanted, issues, doubts: passedOver(folder, searched, declarations.files), unseen };
}

function foldersAbove(folder: string): string[] {
  return folder === '.' ? [folder] : [dirname(folder), ...foldersAbove(dirname(folder))];
}

/** A link that leads nowhere may stand for a host or a seat. */
function refuseDanglingLinks(root: string, folder: string): void {
  if (!`${folder}/`.startsWith(`${root}/agents/`)) return;
  const entries = fs.readdirSync(folder, { withFileTypes: true });
  for (const entry of entries) if (entry.isSymbolicLink()) fs.statSync(join(folder, entry.name));
}

async function whyUnfit(
  reader: SpecReader,
  declarations: Declarations,
  file: SpecFile,
  agent: Agent,
): Promise<SpecIssue | undefined> {
  const [problem] = whyNotPublishable(file);
  if (problem) return toSpecIssue(file.path, agent.busId, problem);
  const refuse = (message: string, code?: 'dup-id'): SpecIssue =>
    toSpecIssue(file.path, agent.busId, errorAt(agent.at, message, code));
  const first = declarations.byBusId.get(agent.busId)?.[0]?.file;
  if (first && first !== file)
    return refuse(`${agent.busId} is also declared in ${first.path}; remove or rename one.`, 'dup-id');
  if (agent.declares.host) return undefined;

  // Its seat has to supply the same host as its place in the folder did.
  const relativePath = canonicalSpecPath('', agent.host, agent.identity);
  const parsed = await reader.cache.parse(readSpecFile(file.path));
  const seated = {
    ...file,
    relativePath,
    ...reader.resolve(parsed, { relativePath, askingHost: '' }),
  };
  return seated.nodes[0]?.agent?.host === agent.host && !isArchived(seated)
    ? undefined
    : refuse(`A seat cannot imply this host; add host ${JSON.stringify(agent.host)}.`);
}

/** What lies beside an `agent.kdl` is its assets, unless that folder is the top one or holds other agents' folders. */
function readFiles(root: string, file: SpecFile, hasOwnFolder: boolean): Pick<Bundle, 'spec' | 'assets'> {
  const { spec, assets } =
    hasOwnFolder && basename(file.path) === SPEC_FILE_NAME
      ? readBundle(dirname(file.path), true)
      : { spec: { label: file.path, ...readSpecFile(file.path) }, assets: [] };
  if (spec.sha256 === file.sha256)
    return { spec, assets: assets.map((asset) => asOthersSeeIt(root, dirname(file.path), asset)) };
  throw new TenureError(
    'input-mismatch',
    `${file.path} changed while it was read. Nothing was applied; retry.`,
  );
}

/** A file is private, whatever its own mode, if nobody else can enter a folder between `root` and it. */
function asOthersSeeIt(root: string, folder: string, asset: BundleEntry): BundleEntry {
  const { path, file } = asset;
  if (!file) return asset;
  const isClosed = [...ancestors(join(folder, path))].some(
    (above) => above.length >= root.length && (fs.statSync(above).mode & 0o011) === 0,
  );
  return isClosed ? { path, file: { ...file, mode: file.mode & 0o700 } } : asset;
}

/** The folder's real path. */
export function openSource(dir: string, catalog: string | undefined): string {
  // An unset shell variable must not select the current folder.
  if (dir === '') throw new TenureError('usage', 'Name the folder to apply.');
  const folder = realPathIfPresent(dir);
  if (folder === undefined) throw new TenureError('not-found', `There is no folder ${dir}.`);
  if (!fs.statSync(folder).isDirectory())
    throw new TenureError('usage', `${dir} is not a folder. For a single file, use: tenure agent publish`);
  if (catalog !== undefined && join(catalog, '/').startsWith(join(folder, '/')))
    throw new TenureError('usage', `${dir} is the catalog, or holds it. Keep the specs to apply elsewhere.`);
  return folder;
}
