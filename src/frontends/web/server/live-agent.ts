import { needsPerson } from '../../../operations/status/state.js';
import type { Row } from '../../../operations/watch/row.js';
import type { Change } from '../../../operations/work/size/refresh.js';
import type { LiveAgent } from '../messages.js';

export function toLiveAgent(row: Row, ownHost: string, change: Change | null): LiveAgent {
  const { id, terminal, terminals, turns } = row;
  const dialog = terminal && row.dialogs?.[terminal.tag];
  const record = row.place?.subject?.record;
  return {
    id,
    name: id.startsWith(`${ownHost}.`) ? id.slice(ownHost.length + 1) : id,
    state: row.state,
    desiredState: row.desiredState,
    needsPerson: needsPerson(row),
    note: row.note,
    since: row.since ?? null,
    asked: row.asked ?? null,
    owner: row.owner ?? null,
    node: row.elsewhere?.node ?? null,
    runsCodingAgent: row.runsCodingAgent ?? false,
    request: dialog ? { runtimeId: terminal.runtimeId, kind: row.blockedKind ?? null, dialog } : null,
    tasks: row.tasks.map(({ runtimeId, kind }) => ({
      runtimeId,
      hasTerminal: kind === 'pty',
      launch: terminals.find((one) => one.runtimeId === runtimeId)?.tag ?? null,
    })),
    worktree: record ? { branch: record.branch, base: record.base, size: change?.size ?? null } : null,
    lastTurn: turns.lastTurn,
    queue: turns.queue,
    budget: row.budget ?? null,
  };
}
