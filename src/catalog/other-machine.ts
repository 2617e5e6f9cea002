import fs from 'node:fs';
import * as v from 'valibot';
import { tolerate } from '../base/errors.js';
import { listIfFolder } from '../base/files.js';
import { asShape, parseJsonObject } from '../base/json.js';
import { timeOfTicksMs } from '../platform/clocks.js';
import { bootId } from '../platform/machine.js';
import { hostPath, type Site } from './paths.js';

// A clock may be corrected by some seconds after a boot.
const MARGIN_MS = 5000;
const DATED_LINE = v.object({ at: v.string(), bootId: v.string() });

/** The launch records, as paths below `tasks/`. */
export function recordFiles(site: Site): string[] {
  const names = (...below: string[]): string[] => listIfFolder(hostPath(site, 'tasks', ...below));
  return names().flatMap((runtimeId) => names(runtimeId).map((name) => `${runtimeId}/${name}`));
}

/** Machines made from one image have one machine id. An earlier boot of this one wrote nothing after this boot began. */
export function isWrittenByAnotherBoot(site: Site): boolean {
  const bootedAtMs = timeOfTicksMs(0);
  const isSinceBoot = (atMs: number): boolean =>
    atMs > bootedAtMs + MARGIN_MS && atMs < Date.now() + MARGIN_MS;
  return recordFiles(site).some((name) => {
    const path = hostPath(site, 'tasks', name);
    const read = (): string => (isSinceBoot(fs.statSync(path).mtimeMs) ? fs.readFileSync(path, 'utf8') : '');
    return (tolerate(['ENOENT', 'EISDIR'], read) ?? '').split('\n').some((text) => {
      const line = asShape(DATED_LINE, parseJsonObject(text));
      return line !== undefined && line.bootId !== bootId() && isSinceBoot(Date.parse(line.at));
    });
  });
}
