import fs from 'node:fs';
import { createServer } from 'node:net';
import * as v from 'valibot';
import { errnoOf, ifPresent, TenureError, tolerate } from '../base/errors.js';
import { replaceFile } from '../base/files.js';
import { sha256 } from '../base/hash.js';
import { StoredFormat } from '../base/json.js';
import { ensureHostFolder, hostPath, identityOf, type Site } from './paths.js';

// Below those that Linux gives to outgoing connections, and above the usual ones of servers.
const FIRST_PORT = 20_000;
const PORT_COUNT = 10_000;

type Ports = [variable: string, port: number][];

const FORMAT = new StoredFormat(1, v.object({ ports: v.array(v.tuple([v.string(), v.number()])) }));

const listPath = (site: Site, busId: string): string =>
  hostPath(site, 'ports', `${identityOf(site, busId)}.json`);
/** A symlink that names its owner. Only one process can create it. */
const claimPath = (site: Site, port: number): string => hostPath(site, 'ports', String(port));

/** A damaged list loses nothing: the claims lead to the same ports again. */
export function readPorts(site: Site, busId: string): Ports {
  const stored = FORMAT.read(listPath(site, busId));
  return typeof stored === 'string' ? [] : stored.ports;
}

/** Gives each variable that has no port yet one that is free, and no other agent's. */
export async function assignPorts(site: Site, busId: string, variables: string[]): Promise<void> {
  const ports = readPorts(site, busId);
  const lacking = variables.filter((variable) => !ports.some(([name]) => name === variable));
  if (lacking.length === 0) return;
  ensureHostFolder(site, 'ports');
  for (const variable of lacking) ports.push([variable, await claim(site, `${busId}/${variable}`)]);
  replaceFile(listPath(site, busId), FORMAT.encode({ ports }), { durable: true });
}

export function releasePorts(site: Site, busId: string): void {
  const ports = readPorts(site, busId);
  ifPresent(() => fs.unlinkSync(listPath(site, busId)));
  for (const [, port] of ports) ifPresent(() => fs.unlinkSync(claimPath(site, port)));
}

async function claim(site: Site, owner: string): Promise<number> {
  // Catalogs do not see each other's claims, so each agent begins its search at a place of its own.
  const offset = parseInt(sha256(`${site.catalog}/${owner}`).slice(0, 8), 16);
  for (let tried = 0; tried < PORT_COUNT; tried += 1) {
    const port = FIRST_PORT + ((offset + tried) % PORT_COUNT);
    const path = claimPath(site, port);
    if (!ifPresent(() => fs.lstatSync(path)) && (await isFree(port)))
      tolerate(['EEXIST'], () => fs.symlinkSync(owner, path));
    if (ifPresent(() => fs.readlinkSync(path)) === owner) return port;
  }
  throw new TenureError('io', `no port from ${FIRST_PORT} to ${FIRST_PORT + PORT_COUNT - 1} is free`);
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy());
    server.once('error', (error) => (errnoOf(error) === 'EADDRINUSE' ? resolve(false) : reject(error)));
    server.listen(port, () => server.close(() => resolve(true)));
  });
}
