import { basename, dirname } from 'node:path';
import { SPEC_FILE_NAME } from '../spec/defaults.js';
import type { AgentId } from '../spec/place.js';
import type { Declarations } from './declarations.js';
import { seatFolder } from './paths.js';

/** Where an agent's status and resources are: beside its own `agent.kdl`, or, if it shares a folder or a file, under `agents/`. */
export function seatOf(declarations: Declarations, { busId, host, identity }: AgentId): string {
  const file = declarations.byBusId.get(busId)?.[0]?.file;
  const hasOwnFolder = file && basename(file.path) === SPEC_FILE_NAME && file.nodes.length <= 1;
  return hasOwnFolder ? dirname(file.path) : seatFolder(declarations.site.catalog, host, identity);
}
