import type { AdapterCode } from '../adapter.js';
import { undecidedCallsIn } from '../helper-calls.js';
import {
  conversationsOf,
  filesOfConversation,
  findTranscript,
  subagentTranscripts,
  workplaceFiles,
} from './conversations.js';
import { equip } from './equip.js';
import { homeOf } from './home.js';
import { findUndone, isResumable } from './messages.js';
import { bringConversation } from './moving.js';
import { carriedSettings, relaunch } from './relaunch.js';
import { heldInMemory } from './session-settings.js';
import { readTranscriptLine } from './transcript.js';
import { trust } from './trust.js';
import { usage } from './usage.js';

export const gemini: AdapterCode = {
  home: homeOf,
  equip,
  trust,

  carriedSettings,
  relaunch,
  isSureToResume: true,
  isResumable,
  bringConversation,
  conversationsOf,
  workplaceFiles,
  findTranscript,
  filesOfConversation,

  findUndone,
  readTranscriptLine,
  callsOfHelpers: (transcript, sinceMs) =>
    undecidedCallsIn({ name: 'gemini', readTranscriptLine }, subagentTranscripts(transcript), sinceMs),
  helperTranscripts: (_, transcripts) => transcripts.flatMap((path) => subagentTranscripts(path)),

  heldInMemory,
  usage,
};
