import type { Site } from '../../catalog/paths.js';
import { type Facts, stateOf } from '../../operations/status/state.js';
import { type Row, withoutLaunches } from '../../operations/watch/row.js';
import type { Word } from '../node/rows.js';
import type { Standing } from '../placement/overview.js';
import { unseenFacts } from '../placement/unseen.js';

export function rowOf(facts: Facts, busId: string, site: Site): Row {
  return { ...withoutLaunches(facts, busId, site), ...stateOf(facts) };
}

/** `word` is undefined until the node has answered. */
export function agentRow({ entry, notices: [notice] }: Standing, word: Word | undefined): Row {
  const { busId, node, record } = entry;
  const withNotice = (row: Row): Row => ({
    ...row,
    note: [...new Set([row.note, notice?.message])].filter(Boolean).join('; '),
  });
  if (node && word && 'id' in word) return withNotice(word);
  const silence = notice?.message ?? (word && 'problem' in word ? word.problem : '');
  const row = rowOf(unseenFacts(entry, notice, silence), busId, { catalog: '', host: record.host });
  return withNotice({ ...row, ...(node && { elsewhere: { node: node.name, branch: null, memory: 0 } }) });
}
