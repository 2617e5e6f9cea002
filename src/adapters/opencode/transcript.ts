import * as v from 'valibot';
import { asShape, parseJsonObject } from '../../base/json.js';
import { linesOf } from '../transcript-file.js';
import { CUT_OFF, type TranscriptItem } from '../transcript-item.js';
import { faultOf } from './faults.js';
import { MIRROR_LINE, type MirrorLine } from './mirror-lines.js';

const TYPES: unknown[] = MIRROR_LINE.options.map(({ entries }) => entries.type.literal);
const STOPS = new Map<string | undefined, 'finished' | 'cut-short' | 'for-calls'>([
  ['stop', 'finished'],
  ['length', 'cut-short'],
  ['tool-calls', 'for-calls'],
]);

export function readTranscriptLine(
  json: Record<string, unknown>,
): TranscriptItem[] | 'malformed' | undefined {
  if (!TYPES.includes(json.type)) return undefined;
  const line = asShape(MIRROR_LINE, json);
  return line ? itemsOf(line) : 'malformed';
}

function itemsOf(line: MirrorLine): TranscriptItem[] {
  const at = line.timestamp;
  switch (line.type) {
    case 'prompt':
      // It puts a space after a long paste, as tenure does after a word that it would complete.
      return [{ at, role: 'user', text: line.text.trimEnd(), isWithinTurn: line.isWithinTurn }];
    case 'start':
      return [{ at, role: 'turn-start' }];
    case 'words': {
      const words: TranscriptItem = { at, role: 'assistant', text: line.text, stop: STOPS.get(line.finish) };
      return line.finish === 'length' ? [words, { at, role: 'error', text: CUT_OFF }] : [words];
    }
    case 'summary':
      return [{ at, role: 'note', text: line.text }];
    case 'call': {
      const { id, tool, input, isOfSubagent } = line;
      const command = tool === 'bash' && v.is(v.string(), input.command) ? input.command : undefined;
      const request = `${tool} ${JSON.stringify(input)}`;
      const call: TranscriptItem = { at, role: 'call', call: { id, request, command } };
      return isOfSubagent ? [call] : [call, { at, role: 'tool', text: request, callId: id }];
    }
    case 'result':
      return [{ at, role: 'call-decided', id: line.id }];
    case 'end': {
      const { failure, outcome } = line;
      const end: TranscriptItem = { at, role: 'turn-end', isInterrupted: outcome === 'interrupted' };
      if (!failure) return [end];
      return [{ at, role: 'error', text: failure.text, fault: faultOf(failure, Date.parse(at)) }, end];
    }
    default:
      return [];
  }
}

export function* mirrorLines(path: string): Generator<MirrorLine> {
  for (const bytes of linesOf(path)) {
    const line = asShape(MIRROR_LINE, parseJsonObject(bytes.toString()));
    if (line) yield line;
  }
}

/** /undo only hides messages, which /redo brings back. The next prompt removes them. */
export function findUndone(path: string): (line: Record<string, unknown>) => boolean {
  const messages = new Set<string>();
  const undone = new Set<unknown>();
  let from: string | null = null;
  for (const line of mirrorLines(path)) {
    if (line.message !== undefined) messages.add(line.message);
    if (line.type === 'removed') undone.add(line.id);
    if (line.type === 'undo') ({ from } = line);
  }
  let isHidden = false;
  for (const id of messages) if ((isHidden ||= id === from)) undone.add(id);
  return ({ message }) => undone.has(message);
}
