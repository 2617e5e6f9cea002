import xterm from '@xterm/headless';
import fc from 'fast-check';
import { Viewer } from '../../../src/runtime/pty/viewer.js';
import { cellAfter, widthOf } from '../../../src/runtime/screen/characters.js';
import { Screen } from '../../../src/runtime/screen/screen.js';
import { TerminalChanges } from '../../../src/operations/terminal/changes.js';

/** A user's terminal, which also keeps the settings that xterm lacks or hides. */
export class Emulator {
  keyStacks = { normal: [], alternate: [] };
  settings = {};

  constructor({ columns, rows }, scrollback = 0) {
    this.xterm = new xterm.Terminal({ cols: columns, rows, scrollback, allowProposedApi: true });
    this.core = this.xterm._core;
    this.xterm.unicode.register({ version: 'new', wcwidth: widthOf, charProperties: cellAfter });
    this.xterm.unicode.activeVersion = 'new';
    Object.assign(this.core._oscLinkService, {
      registerLink: ({ id, uri }) => `${id} ${uri}`,
      addLineToLink() {},
    });
    const { parser } = this.xterm;
    const stack = () => this.keyStacks[this.xterm.buffer.active.type];
    const set = (name, value) => (value ? (this.settings[name] = value) : delete this.settings[name], false);
    parser.registerCsiHandler({ prefix: '>', final: 'u' }, ([flags]) => stack().push(flags) > 0);
    parser.registerCsiHandler({ prefix: '<', final: 'u' }, ([count]) => !!stack().splice(-(count || 1)));
    parser.registerCsiHandler({ prefix: '>', final: 'm' }, ([, level]) => set('modifyOtherKeys', level));
    for (const final of 'hl')
      parser.registerCsiHandler({ prefix: '?', final }, (modes) => {
        for (const mode of modes)
          if (![9, 1000, 1002, 1003, 1049, 66].includes(mode))
            set(`mode ${mode}`, (final === 'h') !== [7, 25].includes(mode));
        return false;
      });
    for (const code of [10, 11, 12]) {
      parser.registerOscHandler(code, (value) => set(`colour ${code}`, value));
      parser.registerOscHandler(code + 100, () => set(`colour ${code}`));
    }
    parser.registerOscHandler(4, (text) => set(`colour ${text.split(';')[0]} of the palette`, text));
    parser.registerOscHandler(104, (text) => set(`colour ${text} of the palette`));
  }

  write(output) {
    this.core._inputHandler.parse(output);
  }

  lines() {
    const { active } = this.xterm.buffer;
    return Array.from({ length: active.length }, (_, row) =>
      active.getLine(row).translateToString(true).trimEnd(),
    );
  }

  get modes() {
    const { cursorStyle, cursorBlink } = this.core.coreService.decPrivateModes;
    const { active } = this.core.buffers;
    return {
      ...this.xterm.modes,
      ...this.settings,
      cursorStyle,
      cursorBlink,
      isCursorHidden: this.core.coreService.isCursorHidden,
      mouseEncoding: this.core.coreMouseService.activeEncoding,
      newLine: this.xterm.options.convertEol,
      charset: this.core._charsetService.charset,
      keyStacks: structuredClone(this.keyStacks),
      screen: this.xterm.buffer.active.type,
      region: [active.scrollTop, active.scrollBottom],
      tabs: Object.keys(active.tabs),
      pen: styleOf(this.core._inputHandler._curAttrData),
    };
  }

  /** Whether each row but the first goes on from the one above. */
  get wraps() {
    const { lines, ybase } = this.core.buffers.active;
    return Array.from({ length: this.xterm.rows - 1 }, (_, row) => lines.get(ybase + row + 1).isWrapped);
  }

  get picture() {
    const { active, normal } = this.core.buffers;
    const cellsOf = (buffer) =>
      Array.from({ length: this.xterm.rows }, (_, row) => {
        const line = buffer.lines.get(buffer.ybase + row);
        const cells = [];
        for (let column = 0; column < line.length; column += line.getWidth(column) || 1) {
          const cell = line.loadCell(column, this.xterm.buffer.active.getNullCell());
          const text = cell.getChars();
          cells.push(text ? `${text}${styleOf(cell)}` : ` ${styleOf(cell, true)}`);
        }
        return cells.join('|');
      });
    return { shown: cellsOf(active), behind: cellsOf(normal), cursor: [active.x, active.y] };
  }
}

const FLAGS = 'Bold Dim Italic Blink Inverse Invisible Strikethrough Overline'.split(' ');

const colourOf = (bits) => (bits === 0x3ff_ffff ? 0 : bits >> 24 === 3 ? bits : bits & 0x300_00ff);

function styleOf(cell, isEmpty) {
  const background = cell.isBgDefault() ? '' : `on ${cell.getBgColorMode()}.${cell.getBgColor()}`;
  if (isEmpty) return background;
  const { _ext: underline = 0, _urlId: link } = cell.hasExtendedAttrs() ? cell.extended : {};
  return [
    ...FLAGS.filter((flag) => cell[`is${flag}`]()),
    !cell.isFgDefault() && `${cell.getFgColorMode()}.${cell.getFgColor()}`,
    cell.fg & 0x1000_0000 && `underline ${underline >>> 26} ${colourOf(underline & 0x3ff_ffff)}`,
    link,
    background,
  ]
    .filter(Boolean)
    .join(' ');
}

/** A keeper's screen, with viewers that work as `attach` does but have no socket between. */
export function keeperScreen(size, colours = []) {
  const viewers = [];
  const rig = { answers: '', faults: [] };
  rig.screen = new Screen(size, {
    answer: (reply) => (rig.answers += reply),
    status() {},
    reset() {},
    busy() {},
    isWatched: () => viewers.length > 0,
    viewerColours: () => colours,
    changed: (output, notices) => viewers.forEach((viewer) => viewer.show(output, notices)),
    fault: (error) => rig.faults.push(error),
  });
  rig.write = (output) => (
    rig.screen.write(Buffer.from(output)),
    rig.screen.whenCurrent(() => rig.screen.lines())
  );
  rig.attach = (terminal = new Emulator(size)) => {
    const changes = new TerminalChanges({ modes: new Map(), colours: new Map() });
    const send = ({ data, isRepaint }) => {
      const output = Buffer.from(data, 'base64');
      if (isRepaint) terminal.write(changes.undo());
      changes.note(output);
      terminal.write(output);
    };
    const { cols: columns, rows } = terminal.xterm;
    const viewer = new Viewer(
      { send, socket: { on() {}, writableLength: 0 } },
      rig.screen,
      { columns, rows },
      false,
    );
    viewers.push(viewer);
    viewer.repaint();
    return Object.assign(terminal, { viewer, detach: () => terminal.write(changes.undo()) });
  };
  return rig;
}

const oneOf = (...choices) => fc.constantFrom(...choices);
const join = (...parts) =>
  fc
    .tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part)))
    .map((all) => all.join(''));
const number = fc.oneof({ weight: 6, arbitrary: fc.nat(12) }, oneOf('', 80, 2147483647, '9'.repeat(20)));
const MODES = [
  1, 3, 5, 6, 6, 7, 9, 12, 25, 45, 47, 66, 69, 1000, 1002, 1003, 1004, 1005, 1006, 1015, 1016, 1007, 1047,
  1048, 1049, 1049, 2004, 2026, 2027, 2031, 2048, 9001,
];

/** One piece of what a program may print, well-formed or not. */
export const outputPiece = fc.oneof(
  {
    weight: 4,
    arbitrary: oneOf('a', 'word', 'lqk x', '0123456789', 'a line that is longer than the screen'),
  },
  {
    weight: 3,
    arbitrary: oneOf(
      'é',
      'e\u0301',
      '\u0301',
      '漢',
      '漢字かな',
      '✅',
      '⚠\ufe0f',
      '\ufe0f',
      '👍🏽',
      '🏽',
      '👨‍👩‍👧',
      '\u200d',
      '🇳🇱',
      '1\ufe0f\u20e3',
    ),
  },
  {
    weight: 3,
    arbitrary: oneOf(
      '\r\n',
      '\r\n',
      '\r',
      '\n',
      '\b',
      '\t',
      '\x07',
      '\x0b',
      '\x0e',
      '\x0f',
      '\x18',
      '\0',
      '\x7f',
      '\u009b',
    ),
  },
  { weight: 4, arbitrary: join('\x1b[', number, oneOf(...'@ABCDEFGIJKLMPSTXZ`abdeg')) },
  { weight: 3, arbitrary: join('\x1b[', number, ';', number, oneOf(...'HHfr')) },
  {
    weight: 3,
    arbitrary: join(
      '\x1b[',
      oneOf(
        '',
        1,
        2,
        3,
        4,
        '4:3',
        5,
        7,
        8,
        9,
        21,
        22,
        24,
        31,
        39,
        42,
        49,
        53,
        59,
        95,
        104,
        '38;5;200',
        '48;2;1;2;3',
        '58:2::9:8:7',
        '58;5;3',
      ),
      'm',
    ),
  },
  { weight: 3, arbitrary: join('\x1b[?', oneOf(...MODES), oneOf('h', 'h', 'l')) },
  join('\x1b[', oneOf(4, 20), oneOf('h', 'l')),
  {
    weight: 2,
    arbitrary: join(
      '\x1b',
      oneOf(...'778DEMH=>cno', '(0', '(B', ')0', '*0', '#8', '[s', '[u', '[!p', '[1"q', '[?2J', '[2 @'),
    ),
  },
  join(
    '\x1b[',
    oneOf('>1u', '>31u', '<u', '<9u', '=5u', '=2;2u', '>4;2m', '>4m', '5 q', '2 q', '0 q', '22t', '23t'),
  ),
  join('\x1b[', oneOf('6n', 'c', '?u', '>q', '?25$p', '18t')),
  join(
    '\x1b]',
    oneOf(
      '0;title',
      '2;other',
      '8;;https://a.test',
      '8;id=1;https://b.test',
      '8;;',
      '11;#ffffff',
      '11;?',
      '111',
      '4;1;red',
      '104',
      '9;note',
    ),
    oneOf('\x07', '\x1b\\'),
  ),
  oneOf(
    '\x1b',
    '\x1b[',
    '\x1b[1;',
    '\x1b[1\r;2H',
    '\x1b]0;never ended',
    '\x1bPq#0\x1b\\',
    '\x1b_Ga=q\x1b\\',
    '\x1b[?1;2?h',
    '\x1b(',
  ),
);

export const output = fc
  .array(fc.oneof({ weight: 40, arbitrary: outputPiece }, fc.uint8Array({ maxLength: 3 })), {
    maxLength: 60,
    size: 'max',
  })
  .map((pieces) => Buffer.concat(pieces.map((piece) => Buffer.from(piece))));

/** `SEED=7 RUNS=100000` tries other cases, or more. */
export const seeded = (runs) => ({
  seed: Number(process.env.SEED ?? 1),
  numRuns: Number(process.env.RUNS ?? runs),
});
