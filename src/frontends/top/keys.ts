import { emitKeypressEvents, type Interface, type Key } from 'node:readline';
import { PassThrough } from 'node:stream';

// How long a lone Esc waits for the rest of a sequence.
const ESCAPE_MS = 50;

export interface Press {
  /** The character that was typed, else a name such as `up`, `ctrl-c` or `paste`. */
  name: string;
  /** What it would add to a text. */
  text: string;
  key: Key;
}

/** Gives the way to stop. */
export function readKeys(input: NodeJS.ReadStream, onPress: (press: Press) => void): () => void {
  let pasted: string | undefined;
  // Node's decoder cannot be taken off a stream again, so it gets one of its own.
  const decoder = new PassThrough();
  const decode = (bytes: Buffer): void => void decoder.write(bytes);
  emitKeypressEvents(decoder, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  decoder.on('keypress', (_: unknown, key: Key) => {
    const { name = '', sequence = '', ctrl, meta } = key;
    if (name === 'paste-start') pasted = '';
    else if (name === 'paste-end') {
      onPress({ name: 'paste', text: (pasted ?? '').replace(/\r\n?/g, '\n'), key });
      pasted = undefined;
    } else if (pasted !== undefined) pasted += sequence;
    else if (/^\P{Cc}+$/u.test(sequence)) onPress({ name: sequence, text: sequence, key });
    else
      onPress({ name: `${ctrl ? 'ctrl-' : meta && name !== 'escape' ? 'alt-' : ''}${name}`, text: '', key });
  });
  input.on('data', decode);
  return () => void input.off('data', decode);
}
