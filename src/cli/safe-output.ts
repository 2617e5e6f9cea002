import { StringDecoder } from 'node:string_decoder';

const SEQUENCE =
  /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;
const UNFINISHED = /\x1b(?:\[[0-?]{0,64}|[\]PX^_][^\x07\x1b\n]{0,4096}\x1b?)?$/;
const COLOUR = /^\x1b\[[\d;:]*m$/;

/** Gives a filter that keeps a log's text and colours, and drops what would drive the reader's terminal. */
export function textAndColoursOnly(): (bytes: Buffer) => string {
  const decoder = new StringDecoder();
  let held = '';
  return (bytes) => {
    const text = held + decoder.write(bytes);
    held = UNFINISHED.exec(text)?.[0] ?? '';
    return text
      .slice(0, text.length - held.length)
      .replace(SEQUENCE, (found) => (COLOUR.test(found) ? found : ''));
  };
}
