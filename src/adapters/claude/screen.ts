import {
  type Choice,
  type Effect,
  effectOf,
  readChoices,
  type ScreenRules,
  type ShownDialog,
  type ShownOption,
  trimmed,
  unwrapped,
} from '../screen.js';

// A long title takes up all of the box's top border but its end.
const BORDER = /^──|─$/;
// A long text pushes the box's first line, with its sign, out of sight.
const SCROLLED = /↑ \d+/;
// The box may write to a subagent, and the keys may go to the list of those below it.
const TO_SUBAGENT = /^❯\sMessage @\S+…$/;
const OFF_MAIN = /^( {2}◯ main\b|❯ [●◯] )/;
const DIALOG_TOP = /^(──|▔▔)/;
const DETAIL_RULE = /^╌+$/;
const MORE_LINES = /^\s*[↑↓] \d+ more lines?/;
const FREE_TEXT = /^Type something/;
// A person's words take the place of an option's own.
const AMENDED = /^(Yes|No), (?!and |keep planning|exit$)/;
const TICK = /^\[(.)\] /;
const SPINNER = /^[·✢✳✶✻✽*] .*(…|retrying in)/;
const MODE = /^\s*[⏵⏸]+ (.+?) on\b/;
const OWN_WAIT = /\bContinuing (automatically|shortly)\b/;
const LIMIT_MENU = /^Stop and wait for limit to reset/;

const EFFECTS: [RegExp, Effect][] = [
  [/^Yes$|^Yes, (I trust this (folder|repository)|manually approve edits|and switch to default\b)/, 'allow'],
  [/^Yes\b.*\b(switch to|auto mode|auto-accept|bypass|allow all edits)\b/, 'change-mode'],
  [/^Yes\b.*\b(always allow|don.t ask again|allow .* (session|project))\b/, 'allow-always'],
  [/^No\b/, 'deny'],
];

export const screen: ScreenRules = {
  findInputBox({ lines, cursor }) {
    const row = lines.findLastIndex((line, index) => {
      const above = lines[index - 1] ?? '';
      return BORDER.test(above) && (/^[❯>!](\s|$)/.test(line) || SCROLLED.test(above));
    });
    const ruleBelow = lines.findIndex((line, index) => index > row && line.startsWith('──'));
    // Outside its full-screen mode the box does not scroll, and its top leaves the screen.
    const isTall = (): boolean =>
      cursor.row > 0 &&
      cursor.row < ruleBelow &&
      lines
        .slice(0, ruleBelow)
        .every((line, index) => (index === 0 ? /^([❯ ]\s|$)/ : /^( {2}(?! *❯ \d)|$)/).test(line));
    if (ruleBelow < 0 || (row < 0 && !isTall())) return undefined;
    if (TO_SUBAGENT.test(lines[row] ?? '') || lines.slice(ruleBelow).some((line) => OFF_MAIN.test(line)))
      return undefined;
    return { start: { row: Math.max(row, 0), column: 2 }, lastRow: ruleBelow - 1 };
  },

  readDialog({ lines }, reported) {
    if (reported !== 'permission' && reported !== 'question') return undefined;
    const list = readChoices(lines);
    if (!list) return reported === 'permission' ? readTrust(lines) : undefined;
    const top = lines.findLastIndex((line, index) => index < list.row && DIALOG_TOP.test(line));
    const body = lines.slice(top + 1, list.row);
    const isCut = top < 0 || lines.slice(top + 1).some((line) => MORE_LINES.test(line));
    if (reported === 'question') return readQuestion(body, list.choices, isCut);

    const options = list.choices.map(unwrapped).map((choice): ShownOption => {
      const effect = effectOf(choice.label, EFFECTS);
      return { ...choice, effect, keysToType: choice.label === 'No' ? ['tab'] : undefined };
    });
    if (!options.some(({ effect }) => effect === 'allow' || effect === 'deny')) return undefined;
    const canAmend = lines.slice(list.end).some((line) => line.includes('to amend'));
    return {
      kind: 'permission',
      ...partsOf(body, top < 0),
      isCut,
      options: canAmend ? options : options.map((option) => ({ ...option, keysToType: undefined })),
      hasDraft: options.some(
        ({ label, effect }) => AMENDED.test(label) && (effect === 'deny' || effect === 'unknown'),
      ),
    };
  },

  readComplaint({ lines }, { start }) {
    const entries = lines.slice(0, start.row - 1).filter((line) => /^\S/.test(line));
    const last = entries.findLast((line) => !line.startsWith('∷ Args from'));
    return /^∷ (Unknown (command|skill): .*)/.exec(last ?? '')?.[1];
  },

  readMode({ lines }) {
    const foot = lines.slice(lines.findLastIndex((line) => line.startsWith('──')) + 1);
    return foot.map((line) => MODE.exec(line)?.[1]).findLast(Boolean);
  },

  hasStash: ({ lines }, { start }) => /\bstashed\b/.test(lines[start.row - 2] ?? ''),

  background: (_, { parts, jobs }) => [...parts].map(([id, title]) => jobs.get(id) ?? title),

  atLimit(view) {
    const box = screen.findInputBox(view);
    if (!box)
      return readChoices(view.lines)?.choices.some(({ label }) => LIMIT_MENU.test(label))
        ? 'asks'
        : undefined;
    return OWN_WAIT.test(trimmed(view.lines.slice(box.lastRow + 1)).join(' ')) ? 'goes-on' : undefined;
  },

  showsTurn({ lines }, { start, lastRow }) {
    const lastEntry = lines.slice(0, start.row - 1).findLast((line) => /^\S/.test(line));
    return (
      SPINNER.test(lastEntry ?? '') ||
      lines.slice(lastRow + 1).some((line) => line.includes('esc to interrupt'))
    );
  },
};

/** The command or the change stands between two dotted rules. The first may have scrolled off. */
function partsOf(body: string[], isTopGone: boolean): Pick<ShownDialog, 'above' | 'detail' | 'below'> {
  const rules = body.flatMap((line, index) => (DETAIL_RULE.test(line) ? index : []));
  const last = rules.at(-1);
  if (last === undefined) return { above: trimmed(body), detail: [], below: [] };
  const first = rules.length > 1 ? (rules[0] ?? 0) : -1;
  if (first < 0 && !isTopGone) return { above: trimmed(body.toSpliced(last, 1)), detail: [], below: [] };
  return {
    above: trimmed(body.slice(0, Math.max(0, first))),
    detail: body
      .slice(first + 1, last)
      .flatMap((line) => (MORE_LINES.test(line) ? [] : line.replace(/^ (│ ?)?/, ''))),
    below: trimmed(body.slice(last + 1)),
  };
}

function readQuestion(body: string[], choices: Choice[], isCut: boolean): ShownDialog {
  // The page that sums up several answers has no text field.
  const field = choices[0]?.label === 'Submit answers' ? undefined : choices.at(-1);
  const options = choices.map((choice): ShownOption => {
    const tick = TICK.exec(choice.label)?.[1];
    const shown = {
      ...choice,
      label: choice.label.replace(TICK, ''),
      ...(tick && { isTicked: tick !== ' ' }),
    };
    return choice === field
      ? { ...shown, description: '', effect: 'text', keysToType: [] }
      : { ...shown, effect: 'choose' };
  });
  const [first = '', ...rest] = trimmed(body).map((line) => line.replace(/^│ ?/, ''));
  const question = /^Ask\s/.test(first) ? rest : [first, ...rest];
  return {
    kind: 'question',
    above: field ? [question.join(' ')] : question,
    detail: [],
    below: [],
    isCut,
    options,
    hasDraft: field !== undefined && !FREE_TEXT.test(options.at(-1)?.label ?? ''),
  };
}

/** Its options have no numbers. */
function readTrust(lines: string[]): ShownDialog | undefined {
  const rows = lines.flatMap((line, row) =>
    /^ [❯ ] (No, (exit|continue without its permissions)|Yes, I trust this (folder|repository))$/.test(line)
      ? row
      : [],
  );
  const [first] = rows;
  if (first === undefined || rows.length !== 2) return undefined;
  const top = lines.findLastIndex((line, row) => row < first && DIALOG_TOP.test(line));
  const options = rows.map((row): ShownOption => {
    const label = lines[row]?.slice(3) ?? '';
    return { label, description: '', isSelected: lines[row]?.[1] === '❯', effect: effectOf(label, EFFECTS) };
  });
  const above = trimmed(lines.slice(top + 1, first));
  return { kind: 'trust', above, detail: [], below: [], isCut: top < 0, options, hasDraft: false };
}
