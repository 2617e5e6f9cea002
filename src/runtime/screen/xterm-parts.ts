/* The parts of xterm that its public interface hides. Its version is pinned for their sake. */

export interface Extras {
  /** The underline's style and colour. */
  _ext: number;
  /** The number of a link, or 0. */
  _urlId: number;
}

export interface Line {
  length: number;
  /** It goes on from the line above. */
  isWrapped: boolean;
  /** Three numbers for each cell: its character and width, `fg` and `bg`. */
  _data: Uint32Array;
  _combined: Record<number, string | undefined>;
  _extendedAttrs: Record<number, Extras | undefined>;
  resize(columns: number, fill: unknown): void;
  setCell(column: number, cell: unknown): void;
  translateToString(trim: boolean, start?: number, end?: number): string;
}

export interface ScreenBuffer {
  lines: { length: number; maxLength: number; get(row: number): Line };
  /** How many of `lines` are above the screen. */
  ybase: number;
  /** One past the last column while a wrap is pending. */
  x: number;
  y: number;
  scrollTop: number;
  scrollBottom: number;
  getNullCell(): unknown;
}

export interface Core {
  buffers: { normal: ScreenBuffer; alt: ScreenBuffer; active: ScreenBuffer };
  _bufferService: { scroll: (eraseWith: unknown, isWrapped?: boolean) => void };
  _oscLinkService: {
    registerLink: (link: { id?: string; uri: string }) => number;
    addLineToLink: () => void;
  };
  _inputHandler: {
    parse(text: string): void;
    _parseBuffer: Uint32Array;
    _parser: { reset(): void; _escHandlers: Record<string, unknown> };
    _curAttrData: { fg: number; bg: number; extended: Extras };
  };
}

/** An escape sequence's id is its two bytes. From `ESC (` on, they choose character sets. */
export const FIRST_SET_ID = 0x2800;

export const CODE = 0x1f_ffff;
export const IS_COMBINED = 0x20_0000;
export const WIDTH_SHIFT = 22;

export const COLOUR = 0x3ff_ffff;
export const COLOUR_KIND_SHIFT = 24;
export const UNDERLINED = 0x1000_0000;
export const UNDERLINE_STYLE_SHIFT = 26;
export const DIM = 0x800_0000;
export const HAS_EXTRAS = 0x1000_0000;

/** Flags with the SGR parameter that sets each. */
export const FG_FLAGS = [
  [0x800_0000, 1],
  [0x2000_0000, 5],
  [0x400_0000, 7],
  [0x4000_0000, 8],
  [0x8000_0000, 9],
] as const;
export const BG_FLAGS = [
  [DIM, 2],
  [0x400_0000, 3],
  [0x4000_0000, 53],
] as const;
