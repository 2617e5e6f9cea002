import type { Aim, Row } from '../../operations/watch/row.js';
import type { Notice, Standing } from '../placement/overview.js';
import { whyBroken } from '../store/entry.js';

/** A node's last word on an agent: its row, null if it has nothing of it, or why it cannot be asked. */
export type Word = Row | null | { problem: string };

function blankRow(id: string, site: Aim): Row {
  const nothing = {
    tasks: [],
    terminals: [],
    processes: [],
    folder: null,
    terminal: undefined,
    trouble: null,
  };
  return { id, site, desiredState: null, reason: null, ...nothing, state: 'unknown', note: '' };
}

function stateFor({ code, message }: Notice): Pick<Row, 'state' | 'note'> {
  return {
    state: code === 'starting' || code === 'broken' || code === 'orphaned' ? code : 'held',
    note: message,
  };
}

export function remnantRow(aim: Aim, busId: string, notice: Notice): Row {
  return { ...blankRow(busId, aim), ...stateFor(notice) };
}

/** `word` is undefined until the node has answered. */
export function agentRow(aim: Aim, { entry, notices: [notice] }: Standing, word: Word | undefined): Row {
  const { busId, agent, node, record } = entry;
  const site = { ...aim, host: record.host };
  if (node && word && 'id' in word) {
    const terminals = word.terminals.map((terminal) => ({ ...terminal, site }));
    const terminal = terminals.find(({ tag }) => tag === word.terminal?.tag);
    return {
      ...word,
      site,
      terminals,
      terminal,
      note: [word.note, notice?.message].filter(Boolean).join('; '),
    };
  }
  const row = {
    ...blankRow(busId, site),
    desiredState: agent?.desiredState ?? null,
    ...(node && { elsewhere: { node: node.name, branch: null, memory: 0 } }),
  };
  if (node && word !== null)
    return { ...row, note: notice?.message ?? (word && 'problem' in word ? word.problem : '') };
  if (!agent) return { ...row, state: 'broken', note: whyBroken(entry) };
  if (notice) return { ...row, ...stateFor(notice) };
  const { desiredState, desiredStateReason } = agent;
  return {
    ...row,
    state: desiredState === 'running' ? 'starting' : desiredState,
    note: desiredStateReason ?? '',
  };
}
