import fs from 'node:fs';
import { hostPath, type Site } from '../../catalog/paths.js';
import { descriptorPath } from '../../platform/own-process.js';
import type { TaskKind } from '../../spec/types.js';

export function socketName(kind: TaskKind, keeperTag: string): string {
  return `${kind}-${keeperTag}.sock`;
}

export function parseSocketName(name: string): { kind: TaskKind; keeperTag: string } | undefined {
  const match = /^(pty|exec)-(8\d{18})\.sock$/.exec(name);
  return match ? { kind: match[1] as TaskKind, keeperTag: match[2] ?? '' } : undefined;
}

/** Node silently cuts a socket path at 107 bytes, so sockets are reached through an open folder. */
export function shortSocketPath(site: Site, name: string): { path: string; release: () => void } {
  const fd = fs.openSync(hostPath(site, 'keepers'), 'r');
  return { path: `${descriptorPath(fd)}/${name}`, release: () => fs.closeSync(fd) };
}
