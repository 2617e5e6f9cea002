import { osc } from './sequences.js';

/** Pairs such as `11` and `rgb:ffff/ffff/ffff`: 10 is text, 11 the background, 12 the cursor, `4;N` the palette. */
export type ColourPairs = [string, string][];

const SLOT = /^(?:1[012]|4;(?:1?\d?\d|2[0-4]\d|25[0-5]))$/;
const VALUE = /^[#\w:/. ]{1,40}$/;

const BASIC =
  '000000 cd0000 00cd00 cdcd00 0000ee cd00cd 00cdcd e5e5e5 7f7f7f ff0000 00ff00 ffff00 5c5cff ff00ff 00ffff ffffff';

/** xterm's. */
function defaultColour(slot: string): string {
  const index = slot === '11' ? 0 : slot.startsWith('4;') ? Number(slot.slice(2)) : 7;
  const cube = (step: number): number => {
    const level = Math.floor((index - 16) / step) % 6;
    return level && 55 + 40 * level;
  };
  const levels = index < 232 ? [36, 6, 1].map(cube) : [0, 0, 0].fill(8 + (index - 232) * 10);
  return asRgb(`#${BASIC.split(' ')[index] ?? Buffer.from(levels).toString('hex')}`);
}

function asRgb(value: string): string {
  return value.replace(/^#(\w\w)(\w\w)(\w\w)$/, 'rgb:$1$1/$2$2/$3$3');
}

/** The slots and values in the content of an OSC 4, 10, 11 or 12. A value of `?` is a query. */
export function colourPairsIn(content: string): ColourPairs {
  const [code, ...rest] = content.split(';', 513);
  const pairs = rest.flatMap((value, at): ColourPairs => {
    if (code !== '4') return [[String(Number(code) + at), value]];
    return at % 2 === 1 ? [[`4;${rest[at - 1]}`, value]] : [];
  });
  return pairs.filter(([slot, value]) => SLOT.test(slot) && (value === '?' || VALUE.test(value)));
}

export function resetColour(slot: string): string {
  return osc(slot.startsWith('4;') ? `10${slot}` : `1${slot}`);
}

/** The colours that the program has set, over those of the last viewer's terminal. */
export class Colours {
  private readonly own = new Map<string, string>();

  constructor(private readonly ofViewer: () => ColourPairs) {}

  get(slot: string): string {
    const value = this.own.get(slot) ?? this.ofViewer().find(([other]) => other === slot)?.[1];
    return value === undefined ? defaultColour(slot) : asRgb(value);
  }

  /** Gives what to write. */
  set(slot: string, value: string): string {
    // A copy, since a part of a long string would keep all of it in memory.
    this.own.set(slot, Buffer.from(value).toString());
    return osc(`${slot};${value}`);
  }

  /** Takes the content of an OSC 104, 110, 111 or 112, and gives what to write. */
  reset(content: string): string {
    const [code = '', ...indexes] = content.split(';', 257).filter(Boolean);
    const isMeant = (slot: string): boolean =>
      code === '104'
        ? slot.startsWith('4;') && (indexes.length === 0 || indexes.includes(slot.slice(2)))
        : code === `1${slot}`;
    const slots = [...this.own.keys()].filter(isMeant);
    for (const slot of slots) this.own.delete(slot);
    return slots.map(resetColour).join('');
  }

  /** A program's way of asking whether the theme is dark (1) or light (2) is answered with this. */
  get themeReport(): string {
    const levels = [...this.get('11').matchAll(/[:/]([\da-f]{2})/gi)].map(([, hex = '']) =>
      parseInt(hex, 16),
    );
    const [red = 0, green = 0, blue = 0] = levels;
    return `\x1b[?997;${0.3 * red + 0.59 * green + 0.11 * blue < 128 ? 1 : 2}n`;
  }

  replay(): string {
    return [...this.own].map(([slot, value]) => osc(`${slot};${value}`)).join('');
  }
}
