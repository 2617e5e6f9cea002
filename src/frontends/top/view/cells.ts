import { isEmpty, usedColumns, widthAt } from '../../../runtime/screen/cells.js';
import * as xterm from '../../../runtime/screen/xterm-parts.js';
import { columnsIn, type Line, printable, type Style } from './text.js';

/** Bold, dim, italic, inverse and struck through. */
const SHOWN_ATTRIBUTES: number[] = [1, 2, 3, 7, 9];
const UNDERLINE = 4;
const CONCEALED = xterm.FG_FLAGS.find(([, parameter]) => parameter === 8)?.[0] ?? 0;
const TRUE_COLOUR = 3;

/** A row of an emulated screen as text and styles. Nothing else that a program sends can get through this. */
export function spansOf(line: xterm.Line): Line {
  const spans: Line = [];
  let [lastFg, lastBg] = [0, 0];
  for (let column = 0, end = usedColumns(line); column < end;) {
    const [content = 0, fg = 0, bg = 0] = line._data.subarray(column * 3, column * 3 + 3);
    const width = widthAt(line, column) || 1;
    const whole =
      content & xterm.IS_COMBINED
        ? (line._combined[column] ?? '')
        : String.fromCodePoint(content & xterm.CODE);
    const [character = ' '] = isEmpty(line, column) || fg & CONCEALED ? ' ' : printable(whole);
    const text = character + ' '.repeat(Math.max(0, width - columnsIn(character)));
    const last = spans.at(-1);
    if (last && fg === lastFg && bg === lastBg) last.text += text;
    else spans.push({ text, style: styleOf(fg, bg) });
    [lastFg, lastBg] = [fg, bg];
    column += width;
  }
  return spans;
}

function styleOf(fg: number, bg: number): Style {
  const flags = [
    ...xterm.FG_FLAGS.filter(([flag]) => fg & flag),
    ...xterm.BG_FLAGS.filter(([flag]) => bg & flag),
  ];
  const shown = flags.map(([, parameter]) => parameter).filter((one) => SHOWN_ATTRIBUTES.includes(one));
  return {
    attributes: fg & xterm.UNDERLINED ? [...shown, UNDERLINE] : shown,
    color: paletteIndexOf(fg),
    bgColor: paletteIndexOf(bg),
  };
}

/** The palette has a cube of 6 levels a side from 16, and 24 greys from 232. */
function paletteIndexOf(value: number): number | undefined {
  const kind = (value & xterm.COLOUR) >> xterm.COLOUR_KIND_SHIFT;
  if (kind !== TRUE_COLOUR) return kind === 0 ? undefined : value & 0xff;
  const [red, green, blue] = [(value >> 16) & 0xff, (value >> 8) & 0xff, value & 0xff];
  const isGrey = Math.max(red, green, blue) - Math.min(red, green, blue) < 12;
  if (isGrey && green > 3 && green < 243) return 232 + Math.round((green - 8) / 10);
  const level = (part: number): number => (part < 48 ? 0 : Math.max(1, Math.round((part - 55) / 40)));
  return 16 + 36 * level(red) + 6 * level(green) + level(blue);
}
