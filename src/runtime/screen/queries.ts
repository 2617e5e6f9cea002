import { BUILD } from '../../base/build-info.js';
import { KNOWN_MODES } from './modes.js';
import { type Csi, numbersOf } from './sequences.js';
import type { TerminalState } from './state.js';

/* The keeper answers every query itself. If viewers got them, each would answer, and none while detached. */

export const ALTERNATE_SCREEN_MODES = ['?47', '?1047', '?1049'];

// A headless terminal has no pixels, and a program that asks would wait.
const CELL = { width: 10, height: 20 };

function dcs(content: string): string {
  return `\x1bP${content}\x1b\\`;
}

/** Undefined if it is no query, or one that gets no answer. */
export function answerToCsi(state: TerminalState, sequence: Csi): string | undefined {
  const { grid, keys, cursor, colours } = state;
  const { columns, rows } = grid.size;
  const [number = 0] = numbersOf(sequence);
  if (sequence.name.endsWith('$p')) {
    const mode = sequence.name.slice(0, -2) + number;
    return `\x1b[${mode};${reportOn(state, mode)}$y`;
  }
  const place = (): string => `${grid.buffer.y - cursor.top + 1};${Math.min(grid.buffer.x + 1, columns)}`;
  switch (`${sequence.name} ${number}`) {
    case 'n 5':
      return '\x1b[0n';
    case 'n 6':
      return `\x1b[${place()}R`;
    case '?n 6':
      return `\x1b[?${place()}R`;
    case '?n 996':
      return colours.themeReport;
    case 'c 0':
      return '\x1b[?1;2c';
    case '>c 0':
      return '\x1b[>0;276;0c';
    case '=c 0':
      return dcs('!|00000000');
    case '>q 0':
      return dcs(`>|tenure(${BUILD.version})`);
    case '?u 0':
      return `\x1b[?${keys.flags}u`;
    case '?m 4':
      return `\x1b[>4;${keys.modifyOtherKeys}m`;
    case 't 14':
      return `\x1b[4;${rows * CELL.height};${columns * CELL.width}t`;
    case 't 16':
      return `\x1b[6;${CELL.height};${CELL.width}t`;
    case 't 18':
      return `\x1b[8;${rows};${columns}t`;
    case 't 19':
      return `\x1b[9;${rows};${columns}t`;
    default:
      return undefined;
  }
}

/** 1 if it is on, 2 if it is off, and 0 if there is no such mode. */
function reportOn({ grid, modes }: TerminalState, mode: string): number {
  if (ALTERNATE_SCREEN_MODES.includes(mode)) return grid.isAlternate ? 1 : 2;
  return KNOWN_MODES.includes(mode) ? (modes.isOn(mode) ? 1 : 2) : 0;
}

export function answerToDcs({ grid, cursor }: TerminalState, content: string): string | undefined {
  // A request for terminfo entries. TERM has the answer.
  if (content.startsWith('+q')) return dcs('0+r');
  if (!content.startsWith('$q')) return undefined;
  const setting = new Map([
    ['m', grid.style.slice(2).replace('m\x1b[', ';')],
    ['r', grid.region.slice(2)],
    [' q', `${cursor.shape} q`],
  ]).get(content.slice(2));
  return dcs(setting === undefined ? '0$r' : `1$r${setting}`);
}
