import fs from 'node:fs';
import { posix } from 'node:path';
import { parse } from 'jsonc-parser';
import * as v from 'valibot';
import { tolerate } from '../../base/errors.js';
import { asShape, parseJsonObject, type Shape } from '../../base/json.js';
import { blobIdOf } from './content.js';
import { bytesOf, type IndexEntry, type RawName } from './index-entries.js';

/* People keep their own files in a `dist` too, and a file's type says nothing of who wrote it. */

const COMPILED = /\.(d\.[cm]?ts|[cm]?js)(\.map)?$/;
const SOURCE_FOLDERS = ['src/', 'lib/', ''];
const SOURCE_ENDINGS = ['.ts', '.tsx', '.mts', '.cts', '.js', '.jsx', '.mjs', '.cjs'];
const BUILD_SCRIPT = /^(build|compile|bundle|prepare|prepack)\b/;
const OUTPUT_OPTION = /\s(-d|--out-?dir)[= ]["']?(\.\/)?dist\/?(["'\s]|$)/i;
const MAP_COMMENT = /^\/[/*]# sourceMappingURL=/m;
/** Files that were written further apart than this are not of one build, so one may have been edited. */
const BUILD_SPAN_MS = 60_000;

const PACKAGE = v.object({ scripts: v.record(v.string(), v.string()) });
const TSCONFIG = v.object({
  compilerOptions: v.object({
    outDir: v.pipe(v.string(), v.regex(/^(\.\/)?dist\/?$/)),
    noEmit: v.optional(v.literal(false)),
    emitDeclarationOnly: v.optional(v.literal(false)),
  }),
});
const SOURCE_MAP = v.object({ sourceRoot: v.nullish(v.string(), ''), sources: v.array(v.string()) });

export interface Checkout {
  root: string;
  index: Map<RawName, IndexEntry>;
  /** The main checkout, which gc never removes. */
  main: string | undefined;
}

/** The files below `name`, if that is a `dist`, which exist elsewhere or which a build of the commit writes again. */
export function findReplaceable(checkout: Checkout, name: RawName): RawName[] {
  const { root, index } = checkout;
  const parent = /^(.*\/)?dist$/s.exec(name);
  if (!parent) return [];
  const prefix = parent[1] ?? '';
  const files = filesBelow(root, name);
  const trackedIds = new Set([...index.values()].map(({ objectId }) => objectId));
  const [sample = ''] = trackedIds;
  const copies = files.filter((file) => {
    const id = blobIdOf(bytesOf(root, file), sample);
    return trackedIds.has(id) || idInMain(checkout, file, sample) === id;
  });

  const scripts = Object.entries(readTracked(checkout, `${prefix}package.json`, PACKAGE)?.scripts ?? {});
  const builds = scripts.flatMap(([script, command]) => (BUILD_SCRIPT.test(script) ? command : []));
  if (builds.length === 0) return copies;
  const compilesHere = builds.some((command) => writesDist(checkout, prefix, command));
  const built = files.filter(
    (file) =>
      (compilesHere && hasSource(checkout, prefix, file.slice(name.length + 1))) ||
      isMapped(checkout, file.replace(/\.map$/, '')),
  );
  const times = built.map((file) => fs.lstatSync(bytesOf(root, file)).mtimeMs).sort((a, b) => a - b);
  return (times.at(-1) ?? 0) - (times[0] ?? 0) > BUILD_SPAN_MS ? copies : [...copies, ...built];
}

function filesBelow(root: string, name: RawName): RawName[] {
  const path = bytesOf(root, name);
  const stat = fs.lstatSync(path);
  if (!stat.isDirectory()) return stat.isFile() ? [name] : [];
  return fs.readdirSync(path, 'latin1').flatMap((child) => filesBelow(root, `${name}/${child}`));
}

function isPlainFile(path: Buffer): boolean {
  const real = tolerate(['ENOENT', 'ENOTDIR', 'ELOOP'], () => fs.realpathSync.native(path, 'buffer'));
  return real?.equals(path) === true && fs.lstatSync(path).isFile();
}

/** A symlink there may lead back to the very file that is judged. */
function idInMain({ main }: Checkout, name: RawName, sample: string): string | undefined {
  const path = main === undefined ? undefined : bytesOf(main, name);
  return path && isPlainFile(path) ? blobIdOf(path, sample) : undefined;
}

function readText(root: string, name: RawName): string {
  const path = bytesOf(root, name);
  return isPlainFile(path) ? fs.readFileSync(path, 'latin1') : '';
}

function readTracked<T>({ root, index }: Checkout, name: RawName, shape: Shape<T>): T | undefined {
  return index.has(name) ? asShape(shape, parse(readText(root, name))) : undefined;
}

function writesDist(checkout: Checkout, prefix: RawName, command: string): boolean {
  if (OUTPUT_OPTION.test(command)) return true;
  const options = /\btsc\b([^;&|]*)/.exec(command)?.[1];
  if (options === undefined || /--(noEmit|emitDeclarationOnly|outDir)\b/.test(options)) return false;
  const settings = /\S+\.json\b/.exec(options)?.[0] ?? 'tsconfig.json';
  return readTracked(checkout, posix.join(prefix, settings), TSCONFIG) !== undefined;
}

/** Whether a compiler gives this name, below `dist`, to what it makes of a tracked file. */
function hasSource({ index }: Checkout, prefix: RawName, output: RawName): boolean {
  if (output.endsWith('.tsbuildinfo')) return index.has(prefix + output.replace(/\w+$/, 'json'));
  const stem = output.replace(COMPILED, '');
  return (
    stem !== output &&
    SOURCE_FOLDERS.some((folder) => SOURCE_ENDINGS.some((end) => index.has(prefix + folder + stem + end)))
  );
}

/** Whether a file ends by naming its source map, and that names only tracked files and installed packages. */
function isMapped({ root, index }: Checkout, name: RawName): boolean {
  const map = asShape(SOURCE_MAP, parseJsonObject(readText(root, `${name}.map`)));
  if (!map || !MAP_COMMENT.test(readText(root, name).trimEnd().split('\n').at(-1) ?? '')) return false;
  const sources = map.sources.map((source) => posix.join(posix.dirname(name), map.sourceRoot, source));
  const own = sources.filter((source) => !/(^|\/)node_modules\//.test(source));
  return own.length > 0 && own.every((source) => index.has(source));
}
