/* What an adapter can tell from its program's screen. */

export interface ScreenView {
  lines: string[];
  cursor: { row: number; column: number; isVisible: boolean };
  isDim(row: number, column: number): boolean;
}

/** The box in which a program takes its prompt. `start` is where the first character goes. */
export interface InputBox {
  start: { row: number; column: number };
  lastRow: number;
}

export const EFFECTS = ['allow', 'allow-always', 'change-mode', 'deny', 'choose', 'text', 'unknown'] as const;
export type Effect = (typeof EFFECTS)[number];

export interface Choice {
  label: string;
  /** What the program says below the label, or beside it. */
  description: string;
  isSelected: boolean;
}

export interface ShownOption extends Choice {
  effect: Effect;
  /** Only where several can be chosen. */
  isTicked?: boolean;
  /** The keys that open a text field once it is selected. Undefined if it has none. */
  keysToType?: string[] | undefined;
}

/** A dialog of a kind that its adapter knows. */
export interface ShownDialog {
  kind: 'permission' | 'trust' | 'question';
  /** What it says before its options. `detail` is the command or the change, between the two other parts. */
  above: string[];
  detail: string[];
  below: string[];
  /** Some of it does not fit on the screen. */
  isCut: boolean;
  options: ShownOption[];
  /** Someone has begun to type into it. */
  hasDraft: boolean;
  /** It changes when the program notes an answer above the dialog, which tells it from a next that looks the same. */
  answersAbove?: string;
}

/** Work that goes on between turns. */
export interface WorkSigns {
  /** What the program has reported of the parts of its work, by their ids. */
  parts: Map<string, string>;
  /** By their ids, the commands whose end is not in the transcript. */
  jobs: Map<string, string>;
}

export interface ScreenRules {
  findInputBox(screen: ScreenView): InputBox | undefined;
  /** The permission mode, if the screen shows it. */
  readMode?(screen: ScreenView): string | undefined;
  /** Whether it keeps a person's unsent text aside. */
  hasStash?(screen: ScreenView, box: InputBox): boolean;
  /** `reported` is the kind of dialog that the program says is up, if it says so. */
  readDialog(screen: ScreenView, reported: string | undefined): ShownDialog | undefined;
  /** The last thing above the box, if it says that something was refused. */
  readComplaint(screen: ScreenView, box: InputBox): string | undefined;
  background(screen: ScreenView, signs: WorkSigns): string[];
  /** Only for a program that reports `working` between turns too, while it has work in the background. */
  showsTurn?(screen: ScreenView, box: InputBox): boolean;
  /** At a usage limit: it says that it will go on by itself, or asks in a menu whether to. Escape ends either. */
  atLimit?(screen: ScreenView): 'goes-on' | 'asks' | undefined;
}

const NUMBERED = /^([\s❯›↑↓]*)(\d+)\. (.*)$/;
const SELECTED = /^\s*[❯›] /;

/** The numbered list around the last selected line. What a model wrote can only be above it. */
export function readChoices(lines: string[]): { row: number; end: number; choices: Choice[] } | undefined {
  const selected = lines.findLastIndex((line) => SELECTED.test(line) && NUMBERED.test(line));
  const column = NUMBERED.exec(lines[selected] ?? '')?.[1]?.length ?? NaN;
  const numberAt = (row: number): number => {
    const [, indent, number] = NUMBERED.exec(lines[row] ?? '') ?? [];
    return indent?.length === column ? Number(number) : NaN;
  };
  const row = lines.findLastIndex((_, index) => index <= selected && numberAt(index) === 1);
  if (row < 0) return undefined;
  const choices: Choice[] = [];
  let end = row;
  for (; end < lines.length; end += 1) {
    const line = lines[end] ?? '';
    const last = choices.at(-1);
    if (numberAt(end) === choices.length + 1)
      choices.push({ label: NUMBERED.exec(line)?.[3] ?? '', description: '', isSelected: end === selected });
    else if (last && line.search(/\S/) > column)
      last.description = `${last.description} ${line.trim()}`.trim();
    else break;
  }
  return end > selected ? { row, end, choices } : undefined;
}

/** For a label that only goes on in the next line. */
export function unwrapped({ label, description, isSelected }: Choice): Choice {
  return { label: `${label} ${description}`.trim(), description: '', isSelected };
}

/** The effect of the first rule that fits. */
export function effectOf(label: string, rules: [RegExp, Effect][]): Effect {
  return rules.find(([pattern]) => pattern.test(label))?.[1] ?? 'unknown';
}

export function trimmed(lines: string[]): string[] {
  return lines.map((line) => line.trim()).filter(Boolean);
}
