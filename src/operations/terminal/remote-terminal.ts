import { PassThrough, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { Size } from '../../runtime/screen/grid.js';

export type ViewerInput = { base64: string } | { size: Size };

export interface RemoteTerminal {
  streams: { input: NodeJS.ReadStream; output: NodeJS.WriteStream };
  take: (given: ViewerInput) => void;
  /** Resolves once all output has been passed on. */
  end: () => Promise<void>;
}

/** Streams for `attach` that stand for a terminal somewhere else. `size` is null if its output is no terminal. */
export function remoteTerminal(
  { hasKeyboard, size }: { hasKeyboard: boolean; size: Size | null },
  show: (base64: string) => Promise<unknown>,
): RemoteTerminal {
  const input = Object.assign(new PassThrough(), { isTTY: hasKeyboard, setRawMode: () => input });
  const write = (bytes: Buffer, _: unknown, done: () => void): void =>
    void show(bytes.toString('base64')).then(() => done());
  const output = Object.assign(new Writable({ write }), { isTTY: size !== null, ...size });
  return {
    streams: { input, output } as unknown as RemoteTerminal['streams'],
    take(given) {
      if ('base64' in given) input.write(Buffer.from(given.base64, 'base64'));
      else Object.assign(output, given.size).emit('resize');
    },
    end: () => finished(output.end()),
  };
}
