import { matches, pattern, without } from '../../spec/profile/pattern.js';
import type { DialogRule, Profile } from '../../spec/profile/profile.js';
import { type Choice, type ScreenView, type ShownDialog, type ShownOption, trimmed } from '../screen.js';
import { readChoices } from './choices.js';
import { holds, type Scene } from './conditions.js';

const UNSEEN: ShownOption = { label: '', description: '', isSelected: false, effect: 'unknown' };

/** Undefined unless the screen shows a dialog of this rule. */
export function readDialog(rule: DialogRule, scene: Scene, keys: Profile['keys']): ShownDialog | undefined {
  if (!holds(rule, scene)) return undefined;
  const { lines, above: outside } = linesOf(rule, scene.screen);
  const list = readChoices(lines, rule);
  if (!list) return undefined;
  const before = lines.slice(0, list.row);
  const after = lines.slice(list.end);
  const top = outside ?? before.findLastIndex((line) => matches(rule.top, line));
  const isHeading = (line: string, row: number): boolean => row > top && matches(rule.heading, line);
  // Below the top, the first heading counts, since a command could hold one too.
  const heading =
    (rule.top ?? rule.inside) === undefined ? before.findLastIndex(isHeading) : before.findIndex(isHeading);
  if (rule.heading !== undefined && heading < 0) return undefined;
  const start = Math.max(heading, top + 1);
  const isTopGone = heading < 0 && top < 0;

  const goesOnBelow = matches(rule.list?.scrolls, after[0]);
  // A list may show its arrow at its very end too. There stands a text field, which nothing describes.
  const last = goesOnBelow && list.choices.at(-1)?.description ? undefined : list.choices.at(-1);
  const options = list.choices.map((choice) => toOption(rule, choice, choice === last, after, keys));
  if (rule.kind !== 'question' && !options.some(({ effect }) => effect === 'allow' || effect === 'deny'))
    return undefined;
  const body = before.slice(start).filter((line) => !matches(rule.cut, line));
  const { above, detail, below } = partsOf(rule, body, isTopGone);
  const [caption = '', ...rest] = trimmed(above).map((line) => without(rule.strip, line));
  const words = [...(matches(rule.caption, caption) || caption === '' ? [] : [caption]), ...rest];
  return {
    at: rule.at,
    kind: rule.kind,
    above: rule.wraps ? [words.filter(Boolean).join(' ')] : words,
    detail,
    below: trimmed(below),
    isCut:
      isTopGone ||
      list.row - start >= (rule.cutAt ?? Infinity) ||
      lines.slice(start).some((line) => matches(rule.cut, line)),
    options: [...Array<ShownOption>(list.hidden ?? 0).fill(UNSEEN), ...options],
    ...(goesOnBelow && { firstShown: list.hidden ?? 0 }),
    tickKeys: rule.tickKeys,
    submitKeys: rule.submitKeys,
    hasDraft: options.some(({ isDraft }) => isDraft) || after.some((line) => matches(rule.draft, line)),
    answersAbove:
      rule.answered && before.flatMap((line, row) => (matches(rule.answered, line) ? row : [])).join(),
    denyKeys: options.find(({ effect }) => effect === 'deny')?.keys ?? keys?.deny,
  };
}

/** With `inside`, all but the lowest run of such lines is blank, and `above` is the row before that. */
function linesOf({ frame, inside }: DialogRule, { lines }: ScreenView): { lines: string[]; above?: number } {
  const bare = (line: string): string => without(frame, without(inside, line)).trimEnd();
  if (inside === undefined) return { lines: lines.map(bare) };
  const last = lines.findLastIndex((line) => matches(inside, line));
  const above = lines.findLastIndex((line, row) => row < last && !matches(inside, line));
  return { lines: lines.map((line, row) => (row > above && row <= last ? bare(line) : '')), above };
}

/** The command or the change, and what stands round it. Its first rule may have scrolled off. */
function partsOf(
  { detail: { between, from, strip } = {} }: DialogRule,
  body: string[],
  isTopGone: boolean,
): Pick<ShownDialog, 'above' | 'detail' | 'below'> {
  const stripped = (lines: string[]): string[] => lines.map((line) => without(strip, line));
  const at = body.findIndex((line) => matches(from, line));
  if (at >= 0) {
    const detail = [without(from, body[at] ?? ''), ...stripped(body.slice(at + 1))];
    return { above: body.slice(0, at), detail, below: [] };
  }
  const rules = body.flatMap((line, index) => (matches(between, line) ? index : []));
  const last = rules.at(-1);
  if (last === undefined) return { above: body, detail: [], below: [] };
  const first = rules.length > 1 ? (rules[0] ?? 0) : -1;
  if (first < 0 && !isTopGone) return { above: body.toSpliced(last, 1), detail: [], below: [] };
  return {
    above: body.slice(0, Math.max(0, first)),
    detail: stripped(body.slice(first + 1, last)),
    below: body.slice(last + 1),
  };
}

function toOption(
  rule: DialogRule,
  choice: Choice,
  isLast: boolean,
  after: string[],
  keys: Profile['keys'],
): ShownOption {
  const { label: marked, description } = wordsOf(rule, choice);
  const tick = rule.tick === undefined ? undefined : pattern(rule.tick).exec(marked)?.[1];
  const label = without(rule.list?.strip, without(rule.tick, marked));
  const found = rule.options.find(
    (option) =>
      matches(option.pattern, label) &&
      (isLast || !option.last) &&
      (option.if === undefined || after.some((line) => matches(option.if, line))),
  );
  const isField = rule.list?.form === 'field';
  const effect = found?.effect ?? (isField ? 'text' : rule.kind === 'question' ? 'choose' : 'unknown');
  return {
    at: found?.at,
    label,
    // Below a text field stands what has been typed into it.
    description: effect === 'text' && !rule.list?.columns ? '' : description,
    isSelected: choice.isSelected,
    effect,
    ...(tick && { isTicked: tick !== ' ' }),
    keys:
      found?.keys ??
      (choice.digit === undefined ? undefined : [choice.digit]) ??
      (effect === 'allow' && rule.kind === 'permission' ? keys?.allow : undefined),
    keysToType: found?.type ?? (effect === 'text' ? [] : undefined),
    // An open field would take a digit for text.
    isDraft:
      isField || (choice.digit !== undefined && effect === 'text')
        ? without(rule.list?.strip, description) !== ''
        : found?.draft,
  };
}

/** In a question, the lines below a label describe it. Elsewhere the label only goes on in them. */
function wordsOf({ kind, list }: DialogRule, { label, description }: Choice): Omit<Choice, 'isSelected'> {
  const [first = '', ...beside] = list?.columns ? label.split(/ {2,}/) : [label];
  return kind === 'question' || beside.length > 0
    ? { label: first, description: [...beside, description].join(' ').trim() }
    : { label: `${label} ${description}`.trim(), description: '' };
}
