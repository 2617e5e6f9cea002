import { TenureError } from '../../base/errors.js';
import { ENTRIES } from '../../operations/table/entry.js';
import { ALIKE_IN_GROUPS, OTHER_WORDS } from './other-words.js';
import { usageError } from './parse.js';

const MOST_SUGGESTIONS = 3;
const SHORTEST_ABBREVIATION = 3;

/** The error for a name that is no command, with what was probably meant. `name` may begin with a group. */
export function unknownCommand(name: string): TenureError {
  const names = [...ENTRIES.keys()];
  const group = names.map(firstWord).find((first) => name.startsWith(`${first} `) && !ENTRIES.has(first));
  const word = (group ? name.slice(group.length + 1) : name).toLowerCase();
  const meant = [...new Set(group ? meantInGroup(names, group, word) : meantAlone(names, word))];
  const problem = `There is no command ${JSON.stringify(name)}`;
  if (meant.length === 0) return usageError(group ?? '', problem);
  const commands = meant.slice(0, MOST_SUGGESTIONS).map((one) => `"tenure ${one}"`);
  return new TenureError('usage', `${problem}. Did you mean ${commands.join(' or ')}?`);
}

function meantAlone(names: string[], word: string): string[] {
  const meaningsOf = (known: string): string[] => [
    ...(OTHER_WORDS.get(known) ?? []),
    ...names.filter((name) => lastWord(name) === known),
  ];
  const exact = ENTRIES.has(word) ? [word] : meaningsOf(word);
  if (exact.length > 0) return exact;
  const near = closest(word, [...names.map(firstWord), ...names]);
  if (near.length > 0) return near;
  return closest(word, [...names.map(lastWord), ...OTHER_WORDS.keys()]).flatMap((known) =>
    meaningsOf(known).slice(0, 1),
  );
}

function meantInGroup(names: string[], group: string, word: string): string[] {
  const members = names.filter((name) => firstWord(name) === group);
  const meanings = [word, ...(OTHER_WORDS.get(word) ?? [])];
  const alike = ALIKE_IN_GROUPS.find((words) => words.includes(word)) ?? [];
  const exact = [...meanings, ...alike].flatMap((meant) =>
    members.filter((name) => name === meant || lastWord(name) === meant),
  );
  // The commands without a group act on agents, so `service stop` must not lead to `stop`.
  const ungrouped = meanings.filter((meant) => group === 'agent' && ENTRIES.has(firstWord(meant)));
  if (exact.length + ungrouped.length > 0) return [...exact, ...ungrouped];
  return closest(word, members.map(lastWord)).map((known) => `${group} ${known}`);
}

const firstWord = (name: string): string => name.replace(/ .*/, '');
const lastWord = (name: string): string => name.replace(/.* /, '');

/** Those of the known words that are the fewest slips away, if that is few. To stop short is one slip. */
function closest(word: string, known: string[]): string[] {
  const mostSlips = word.length > 5 ? 2 : 1;
  const slipsTo = (one: string): number => {
    if (word.length >= SHORTEST_ABBREVIATION && one.startsWith(word) && one !== word) return 1;
    return Math.abs(one.length - word.length) > mostSlips ? Infinity : editsBetween(word, one);
  };
  // "agen" is short for the group, and not for each command in it.
  const candidates = known.filter((one) => !one.includes(' ') || word.length > firstWord(one).length + 1);
  const fewest = Math.min(mostSlips, ...candidates.map(slipsTo));
  return candidates.filter((one) => slipsTo(one) === fewest);
}

/** An edit adds, drops or changes a letter, or swaps two neighbours. */
function editsBetween(from: string, to: string): number {
  const rows: number[][] = [];
  const at = (row: number, column: number): number => rows[row]?.[column] ?? Infinity;
  for (let row = 0; row <= from.length; row += 1) {
    const cells = [row];
    rows.push(cells);
    for (let column = 1; column <= to.length; column += 1) {
      const isSwap = from[row - 1] === to[column - 2] && from[row - 2] === to[column - 1];
      cells.push(
        Math.min(
          at(row - 1, column) + 1,
          at(row, column - 1) + 1,
          at(row - 1, column - 1) + (from[row - 1] === to[column - 1] ? 0 : 1),
          isSwap ? at(row - 2, column - 2) + 1 : Infinity,
        ),
      );
    }
  }
  return at(from.length, to.length);
}
