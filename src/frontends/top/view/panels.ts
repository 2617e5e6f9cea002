import { plural, shellCommand } from '../../../base/text.js';
import { needsPerson } from '../../../operations/status/state.js';
import { describeLimit, describeQueue, wordForTurn } from '../../../operations/status/turns.js';
import type { Row } from '../../../operations/watch/row.js';
import type { ActionName } from '../actions.js';
import { ageOf, styleOfState } from './table.js';
import { BOLD, columnsIn, DIM, type Line, RED, type Style, wrap, YELLOW } from './text.js';

const MOST_NOTE_LINES = 3;
const MOST_MESSAGE_LINES = 4;
/** The hints that go, in this order, where the line is too short for all. */
const SPARE_KEYS = ['x', 's', 'r', '/', 'p', 'm', 'n', 'D'];

const MEANINGS: Record<ActionName, string> = {
  attach: 'attach; Ctrl-\\ comes back',
  prompt: 'prompt; it is typed once the agent is between turns',
  allow: 'show the whole request, and allow it once',
  deny: 'show the request, and deny it',
  interrupt: 'interrupt the turn',
  new: 'give a task to a new agent, in a worktree of this repository',
  diff: 'show all that it has changed',
  merge: 'merge its work into its base',
  restart: 'restart',
  suspend: 'suspend, or resume a suspended agent',
  resume: 'resume, or suspend a running agent',
  retire: 'retire and stop; its spec stays',
};

export function headLine(rows: Row[], hasSupervisor: boolean, position: string): Line {
  const needing = rows.filter(needsPerson).length;
  const counts = (['done', 'working'] as const).flatMap((state) => {
    const matching = rows.filter((row) => row.state === state);
    return matching[0] ? { text: `  ${matching.length} ${state}`, style: styleOfState(matching[0]) } : [];
  });
  return [
    { text: plural(rows.length, 'agent'), style: BOLD },
    { text: needing > 0 ? `  ${needing} ${needing === 1 ? 'needs' : 'need'} you` : '', style: RED },
    ...counts,
    { text: hasSupervisor ? '' : '  no supervisor', style: YELLOW },
    { text: `  ${position}`, style: DIM },
  ];
}

export function titleLine(title: string, columns: number): Line {
  const rest = '─'.repeat(Math.max(0, columns - columnsIn(title) - 3));
  return [
    { text: '─ ', style: DIM },
    { text: title, style: BOLD },
    { text: ` ${rest}`, style: DIM },
  ];
}

/** The list has room for only the start of a note. */
export function noteLines(row: Row, columns: number): Line[] {
  const style = needsPerson(row) ? YELLOW : DIM;
  const most = row.terminal ? MOST_NOTE_LINES : 2 * MOST_NOTE_LINES;
  return wrap(row.note, columns, most).map((text) => [{ text, style }]);
}

export function turnLines({ asked, turns: { lastTurn, queue, usageLimit } }: Row): Line[] {
  const age = lastTurn?.endedAt ? ` ${ageOf(lastTurn.endedAt)} ago` : '';
  return [
    asked && asked !== lastTurn?.prompt && `asked: ${asked}`,
    lastTurn && `last turn ${wordForTurn(lastTurn)}${age}${lastTurn.prompt ? `: ${lastTurn.prompt}` : ''}`,
    usageLimit && `usage limit: ${describeLimit(usageLimit)}`,
    queue && describeQueue(queue),
  ].flatMap((text) => (text ? [[{ text, style: DIM }]] : []));
}

export function noTerminalLines({ actualState, elsewhere, tasks: [task] }: Row): Line[] {
  const words = ['tenure', ...(elsewhere ? ['--cluster'] : []), 'logs'];
  const hint =
    actualState === 'asleep'
      ? 'It is asleep. Enter or a prompt wakes it.'
      : task && `No live terminal. For its output: ${shellCommand(...words, task.runtimeId)}`;
  return hint ? [[{ text: hint, style: DIM }]] : [];
}

export function messageLines(message: string, style: Style | undefined, columns: number): Line[] {
  return wrap(message, columns, MOST_MESSAGE_LINES).map((text) => [{ text, style }]);
}

export function keysLine(actions: [key: string, ActionName][], columns: number): Line {
  const hints = new Map<string, string>([...actions, ['/', 'find'], ['?', 'help'], ['q', 'quit']]);
  const fits = (): boolean => [...hints].map((hint) => hint.join(' ')).join('  ').length <= columns;
  for (const key of SPARE_KEYS) if (!fits()) hints.delete(key);
  return [...hints].flatMap(([key, action]) => [
    { text: key, style: BOLD },
    { text: ` ${action}  `, style: DIM },
  ]);
}

export function helpLines(actions: Map<string, ActionName>, columns: number): Line[] {
  const help: [keys: string, meaning: string][] = [
    ['↑ ↓ j k', 'select; also PgUp, PgDn, Home and End'],
    ['Tab', 'select the next agent that needs you'],
    ['← →', "show the agent's other terminals"],
    ...[...actions].map(([key, action]): [string, string] => [key, MEANINGS[action]]),
    ['/', 'filter by name, state or need; Esc clears'],
    ['q', 'quit'],
  ];
  return [
    titleLine('Keys', columns),
    ...help.map(([keys, meaning]) => [{ text: `  ${keys.padEnd(9)}`, style: BOLD }, { text: meaning }]),
  ];
}
