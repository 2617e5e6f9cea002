import { plural } from '../../base/text.js';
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

const APPROVAL = /^ {2}(Would you like to|Do you want to approve|Allow .* to run tool)\b/;
const TRUST = /^ {2}Folder access$/;
const QUESTION = /^ {2}Question \d+\/\d+/;
const PLAN = /^ {2}Implement this plan\?$/;
const MORE_LINES = /^\s*\[… \d+ lines?\]/;
const DECISION = /^[✔✗] You /;
const TERMINALS = /^ {2}(\d+) background terminals? running/;
const COMPLAINT = /^(■ |• (?=Unrecognized command|Blocked by hook|Hook stopped))/;

const EFFECTS: [RegExp, Effect][] = [
  [
    /^(Yes, proceed|Yes, just this once|Yes, grant these permissions for this turn|Allow|Trust and continue)$/,
    'allow',
  ],
  [/^(Yes|Allow|Always)\b.*\b(don't ask again|session|conversation|future|allow)\b/, 'allow-always'],
  [/^(No\b|Cancel$|Back to |Quit$)/, 'deny'],
];

export const screen: ScreenRules = {
  // Menus mark their choice with the same sign, but hide the cursor. Earlier prompts have a dim one.
  findInputBox(view) {
    const { lines, cursor } = view;
    const row = lines.findLastIndex((line, index) => index <= cursor.row && /^[^\s\u2800-\u28ff]/.test(line));
    // On a true-colour terminal, Codex draws Braille dots as stars in the blank cells of the box.
    const hasSign = /^[›»!]([\s\u2800-\u28ff]|$)/.test(lines[row] ?? '');
    const isBox = cursor.isVisible && hasSign && !view.isDim(row, 0);
    // The text field of a question shows the cursor too.
    if (!isBox || lines.slice(row, cursor.row + 1).some((line) => QUESTION.test(line))) return undefined;
    return { start: { row, column: 2 }, lastRow: cursor.row };
  },

  readDialog({ lines }, reported) {
    const list = readChoices(lines);
    if (!list) return undefined;
    const { choices } = list;
    const before = lines.slice(0, list.row);
    // A dialog is indented, and the conversation above it is not.
    const foot = before.slice(before.findLastIndex((line) => /^\S/.test(line)) + 1);
    // The first title counts, since a command could hold one too.
    const from = (title: RegExp): string[] | undefined =>
      foot.some((line) => title.test(line))
        ? foot.slice(foot.findIndex((line) => title.test(line)))
        : undefined;
    const plain = { detail: [], below: [], isCut: false, hasDraft: false };

    if (reported === 'permission') {
      const options = choices.map(toApproval);
      const approval = from(APPROVAL);
      const answersAbove = before.flatMap((line, row) => (DECISION.test(line) ? row : [])).join();
      if (approval) return { kind: 'permission', ...plain, ...partsOf(approval), options, answersAbove };
      const trust = from(TRUST);
      return trust && { kind: 'trust', ...plain, above: trimmed(trust), options };
    }
    const options = choices.map(toAnswer);
    const question = reported === 'question' ? from(QUESTION) : undefined;
    if (question) {
      const hasDraft = lines.slice(list.end).some((line) => /^\s+› /.test(line));
      return { kind: 'question', ...plain, above: [trimmed(question).slice(1).join(' ')], options, hasDraft };
    }
    const plan = from(PLAN);
    return plan && { kind: 'question', ...plain, above: trimmed(plan), options };
  },

  readComplaint({ lines }, { start }) {
    const above = lines.slice(0, start.row);
    // The rest of an entry that is wrapped need not be indented.
    const at = above.findLastIndex((line) => /^[•■›⚠▸✔✗?] /.test(line));
    if (!COMPLAINT.test(above[at] ?? '')) return undefined;
    const end = above.findIndex((line, index) => index > at && line === '');
    return trimmed(above.slice(at, end < 0 ? undefined : end))
      .join(' ')
      .replace(COMPLAINT, '')
      .replace(' └ ', ': ');
  },

  background({ lines }, { jobs }) {
    const count = Number(TERMINALS.exec(lines.findLast((line) => TERMINALS.test(line)) ?? '')?.[1] ?? 0);
    // A command that a script of the model's has started is not in the transcript until it ends.
    const named = count > 0 ? [...jobs.values()].slice(-count) : [];
    return named.length < count ? [...named, plural(count - named.length, 'background terminal')] : named;
  },
};

function partsOf(body: string[]): Pick<ShownDialog, 'above' | 'detail' | 'isCut'> {
  const shown = body.filter((line) => !MORE_LINES.test(line));
  const at = shown.findIndex((line) => line.startsWith('  $ '));
  const detail = at < 0 ? [] : shown.slice(at).map((line, index) => line.slice(index === 0 ? 4 : 2));
  return { above: trimmed(at < 0 ? shown : shown.slice(0, at)), detail, isCut: shown.length < body.length };
}

function toApproval(choice: Choice): ShownOption {
  const shown = /\S {2,}\S/.test(choice.label) ? toAnswer(choice) : unwrapped(choice);
  const label = shown.label.replace(/ \((\w|esc)\)$/, '');
  return { ...shown, label, effect: effectOf(label, EFFECTS) };
}

/** The description stands in a column beside the label. */
function toAnswer(choice: Choice): ShownOption {
  const [label = '', ...beside] = choice.label.split(/ {2,}/);
  const shown = { ...choice, label, description: [...beside, choice.description].join(' ').trim() };
  return label === 'None of the above'
    ? { ...shown, effect: 'text', keysToType: ['tab'] }
    : { ...shown, effect: 'choose' };
}
