import { recogniseTask } from '../../adapters/recognise.js';
import type { Declarations } from '../../catalog/declarations.js';
import { statusPath } from '../../catalog/presence.js';
import type { AgentId } from '../../spec/place.js';
import { addressOfAgent } from '../mail/addresses.js';
import { Announcer, type Recipient } from './announcer.js';
import { dingTerminalOf } from './terminal.js';

export function recipientOf(declarations: Declarations, id: AgentId, runtimeId: string): Recipient {
  return {
    terminal: { site: { ...declarations.site, host: id.host }, busId: id.busId, runtimeId },
    mailbox: addressOfAgent(declarations, id).mailbox,
    statusPath: statusPath(declarations, id),
  };
}

/** Keeps an announcer for each running agent of a host that declares `ding`, or owns another. */
export class Announcers {
  private readonly byBusId = new Map<string, Announcer>();

  constructor(private readonly onFailure: (busId: string, message: string) => void) {}

  update(declarations: Declarations, busId: string): void {
    const specStatus = declarations.specStatusOf(busId, declarations.site.host);
    const known = this.byBusId.get(busId);
    // A broken spec stops nothing.
    if (specStatus.kind === 'broken' || specStatus.kind === 'duplicated') return known?.wake();
    const agent = specStatus.kind === 'valid' ? specStatus.agent : undefined;
    const terminal = agent?.desiredState === 'running' && dingTerminalOf(agent);
    // A coding agent hears of its helpers whether or not it has asked for notices.
    const task =
      terminal && (agent.ding || (declarations.owners.has(busId) && recogniseTask(terminal))) && terminal;
    const wanted = task ? recipientOf(declarations, agent, task.runtimeId) : undefined;
    const placeOf = (one?: Recipient): string => `${one?.terminal.runtimeId} ${one?.statusPath}`;
    if (placeOf(known?.recipient) === placeOf(wanted)) return known?.wake();
    known?.close();
    if (wanted) this.byBusId.set(busId, new Announcer(wanted, (message) => this.onFailure(busId, message)));
    else this.byBusId.delete(busId);
  }

  close(): void {
    for (const announcer of this.byBusId.values()) announcer.close();
  }
}
