/* The parts of terminal-kit that are used. The published types are for its previous major version. */
declare module 'terminal-kit' {
  export interface Terminal {
    width: number;
    height: number;
    /** Set, it writes nothing of its own when the process exits. */
    shutdown: boolean;
    alternateScreenBuffer(isOn: boolean): void;
    hideCursor(isHidden: boolean): void;
    styleReset(): void;
    moveTo(column: number, row: number): void;
  }

  export interface ScreenBuffer {
    put(options: { x: number; y: number; attr: object }, text: string): void;
    draw(options: {
      delta: boolean;
      srcClipRect?: { x: number; y: number; width: number; height: number };
    }): void;
  }

  const kit: {
    createTerminal(options: { stdin: object; stdout: object; generic: string }): Terminal;
    ScreenBuffer: new (options: { dst: Terminal; width: number; height: number }) => ScreenBuffer;
    stringWidth(text: string): number;
  };
  export default kit;
}
