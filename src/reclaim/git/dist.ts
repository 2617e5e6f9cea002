import fs from 'node:fs';
import * as v from 'valibot';
import { ifPresent } from '../../base/errors.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import { blobIdOf } from './content.js';
import { bytesOf, type IndexEntry, type RawName } from './index-entries.js';

const BUILT_FILE = /\.([cm]?js|d\.[cm]?ts|map|css|html|wasm|tsbuildinfo|whl|LICENSE\.txt)$/;
const PYTHON_SOURCE_PACKAGE = /-\d[^/]*\.tar\.gz$/;
const BUILD_SCRIPT = /^(build|compile|bundle|prepare|prepack)\b/;
const PACKAGE = v.object({ scripts: v.record(v.string(), v.unknown()) });

type Index = Map<RawName, IndexEntry>;

/**
 * People keep their own files under this name too. So a `dist` is build output only if the commit says how
 * to build, and each file is of a type that builds write, or is a copy of a tracked file.
 */
export function isBuiltDist(root: string, name: RawName, index: Index): boolean {
  const parent = /^(.*\/)?dist$/s.exec(name);
  if (!parent || !hasBuild(root, parent[1] ?? '', index)) return false;
  const trackedIds = new Set([...index.values()].map(({ objectId }) => objectId));
  const [sample = ''] = trackedIds;
  const isBuilt = (entry: RawName): boolean => {
    const path = bytesOf(root, entry);
    const stat = fs.lstatSync(path);
    if (stat.isDirectory())
      return fs.readdirSync(path, 'latin1').every((child) => isBuilt(`${entry}/${child}`));
    return (
      stat.isFile() &&
      (BUILT_FILE.test(entry) || PYTHON_SOURCE_PACKAGE.test(entry) || trackedIds.has(blobIdOf(path, sample)))
    );
  };
  return isBuilt(name);
}

function hasBuild(root: string, prefix: RawName, index: Index): boolean {
  if (index.has(`${prefix}pyproject.toml`) || index.has(`${prefix}setup.py`)) return true;
  if (!index.has(`${prefix}package.json`)) return false;
  const text = ifPresent(() => fs.readFileSync(bytesOf(root, `${prefix}package.json`), 'utf8')) ?? '';
  const scripts = asShape(PACKAGE, parseJsonObject(text.trimStart()))?.scripts ?? {};
  return Object.keys(scripts).some((script) => BUILD_SCRIPT.test(script));
}
