import { matches, pattern } from '../../spec/profile/pattern.js';
import type { Condition, Profile, StateRule } from '../../spec/profile/profile.js';
import { type InputBox, type ScreenView, trimmed } from '../screen.js';

// One run of a pattern cannot be cut short.
const LONGEST_ENTRY = 2000;

/** What a rule is held against. */
export interface Scene {
  screen: ScreenView;
  box?: InputBox | undefined;
  entry?: Profile['entry'];
}

/** Undefined unless all of a rule's conditions hold. Else the line that the first has matched, and its groups. */
export function holds(
  { when = [], unless = [] }: Pick<StateRule, 'when' | 'unless'>,
  scene: Scene,
): { line: string | undefined; groups: string[] } | undefined {
  const lineOf = (condition: Condition): string | undefined =>
    linesOf(condition, scene).findLast((line) => matches(condition.pattern, line));
  const [first, ...others] = when;
  const line = first && lineOf(first);
  if (first && line === undefined) return undefined;
  if (others.some((one) => lineOf(one) === undefined) || unless.some((one) => lineOf(one) !== undefined))
    return undefined;
  const groups = first && line !== undefined ? pattern(first.pattern).exec(line)?.slice(1) : undefined;
  return { line, groups: groups?.filter(Boolean) ?? [] };
}

function linesOf(
  { in: region = 'screen', last = Infinity }: Condition,
  { screen, box, entry }: Scene,
): string[] {
  const lines = screen.lines.slice(0, screen.lines.findLastIndex(Boolean) + 1);
  if (region === 'title' || region === 'progress') return [screen[region] ?? ''];
  if (region === 'screen') return lines.slice(-last);
  if (!box) return [];
  if (region === 'box') return screen.lines.slice(box.start.row, box.lastRow + 1).slice(-last);
  if (region === 'below-box') return lines.slice(box.lastRow + 1).slice(-last);
  const above = screen.lines.slice(0, box.topRow);
  return region === 'above-box' ? above.slice(-last) : lastEntry(above, entry);
}

/** The last thing in the conversation above the box. */
function lastEntry(above: string[], entry: Profile['entry']): string[] {
  const at = above.findLastIndex(
    (line) => matches(entry?.pattern ?? '\\S', line) && !matches(entry?.skip, line),
  );
  if (at < 0 || !entry?.wraps) return at < 0 ? [] : above.slice(at, at + 1);
  const end = above.indexOf('', at);
  return [
    [above[at], ...trimmed(above.slice(at + 1, end < 0 ? undefined : end))].join(' ').slice(0, LONGEST_ENTRY),
  ];
}
