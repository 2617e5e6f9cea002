import fs from 'node:fs';
import { ADAPTERS } from '../../adapters/adapters.js';
import type { Conversation } from '../../adapters/conversation.js';
import { transcriptOf } from '../../adapters/conversations.js';
import { TranscriptReader } from '../../adapters/transcript-reader.js';
import { errnoOf, TenureError } from '../../base/errors.js';
import type { Activity } from './activity.js';

const TAIL_BYTES = 1024 * 1024;
// A program stamps a turn's end about when it reports it, however much later it writes the line.
const STAMPED_WITHIN_MS = 2000;

/** Whether the transcript shows the end of the turn that left the program in this state. */
export function isTurnSaved(conversation: Conversation | undefined, { state, since }: Activity): boolean {
  // Only a turn that ran to its end is sure to leave a mark.
  if (!conversation || state !== 'done') return true;
  try {
    const path = transcriptOf(conversation);
    if (path === undefined) return false;
    const offset = Math.max(0, fs.statSync(path).size - TAIL_BYTES);
    const last = new TranscriptReader(ADAPTERS[conversation.adapter], path, offset).readNew().at(-1);
    if (!last || last.role === 'user' || last.role === 'tool') return false;
    return !(Date.parse(last.at ?? '') < Date.parse(since ?? '') - STAMPED_WITHIN_MS);
  } catch (error) {
    if (!(error instanceof TenureError) && errnoOf(error) === undefined) throw error;
    return false;
  }
}
