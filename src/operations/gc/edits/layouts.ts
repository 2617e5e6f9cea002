import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { listFolder, lstatIfPresent, withDescriptor } from '../../../base/files.js';
import { readAt } from '../../../base/follow.js';
import type { FileCheck } from './check.js';

/* These tools note no hash of what they write, but they write only in certain places. */

/** In a profile's folder, which may lie in that of a platform. */
const CARGO_PROGRAM = /^([^/]+\/){1,2}[^/.]+$/;
const CARGO = [
  /^(doc|package|tmp|cargo-timings|rust-analyzer|flycheck\d*|nextest|criterion|miri|cxxbridge|llvm-cov[^/]*)\//,
  /^([^/]+\/){1,2}(\.fingerprint|build|deps|doc|examples|incremental)\//,
  /^([^/]+\/){0,2}(\.(cargo-|rustc_|rustdoc_|future-incompat)[^/]*|CACHEDIR\.TAG)$/,
  /^([^/]+\/){1,2}[^/]+\.(d|rlib|rmeta|so|a|wasm|dwp|exe|dll|pdb)$/,
];
const MAVEN_AND_SBT = [
  /^((test-)?classes|(generated|maven|scala|sbt)-[^/]+|[^/]+-reports|site|apidocs|dependency)\//,
  /^(streams|out|global-logging|task-temp-directory|config-classes|[^/]+\/(WEB|META)-INF)\//,
  /^([^/]+\.([jwe]ar|exec)(\.original)?|\.history\d*|active\.json)$/,
];

/** Undefined for an artifact whose tool may write anywhere in it. */
export function checkForLayout(artifact: string): FileCheck | undefined {
  if (basename(artifact) === '__pycache__')
    return (name) => (/\.(pyc|nb[ic])(\.\d+)?$/.test(name) ? 'tool' : 'foreign');
  if (basename(artifact) !== 'target') return undefined;
  const beside = listFolder(dirname(artifact));
  const places = [
    ...(beside.includes('Cargo.toml') ? CARGO : []),
    ...(beside.includes('pom.xml') || beside.includes('build.sbt') ? MAVEN_AND_SBT : []),
  ];
  return (name, path) =>
    places.some((place) => place.test(name)) || isProgram(artifact, name, path) ? 'tool' : 'foreign';
}

/** Where Cargo has left its lock file, a program is one that it compiled. Elsewhere there is only the name to go by. */
function isProgram(artifact: string, name: string, path: Buffer): boolean {
  if (!CARGO_PROGRAM.test(name)) return false;
  const isExecutable = (fs.lstatSync(path).mode & 0o100) !== 0;
  const lock = join(artifact, dirname(name), '.cargo-lock');
  if (lstatIfPresent(lock)) return isExecutable && isBinary(path);
  return isExecutable || ['debug', 'release'].includes(basename(dirname(name)));
}

/** The header of a compiled program has a zero byte, which no script has. */
function isBinary(path: Buffer): boolean {
  return withDescriptor(path, 'r', (fd) => readAt(fd, 0, 16).includes(0));
}
