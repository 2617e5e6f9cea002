import type { AdapterCode, Past, Relaunch, RunningLaunch } from '../adapter.js';
import { conversationsOf, deleteConversation, findTranscript, workplaceFiles } from './conversations.js';
import { equip } from './equip.js';
import { PROMPT_VARIABLE, SESSION_ID } from './places.js';
import { findUndone, mirrorLines, readTranscriptLine } from './transcript.js';
import { usage } from './usage.js';

export const opencode: AdapterCode = {
  equip,
  relaunch,
  conversationsOf,
  workplaceFiles,
  findTranscript,
  deleteConversation,
  readTranscriptLine,
  findUndone,
  heldInMemory,
  usage,
  trust: null,
};

/** The plugin carries a new folder, model or agent into the conversation. */
function relaunch({ conversation, isResumed, isChosen, resumeWords, duePrompt }: Past): Relaunch {
  // Its home screen has an id of the plugin's own, and nothing to resume.
  if (!isResumed || !(isChosen || SESSION_ID.test(conversation.id))) return { added: [], dropped: [] };
  return {
    added: isChosen ? [] : resumeWords,
    dropped: duePrompt?.indexes ?? [],
    variables: duePrompt ? [[PROMPT_VARIABLE, duePrompt.text]] : [],
  };
}

function heldInMemory({ transcripts, launchedAtMs, hasOtherMode }: RunningLaunch): string[] {
  const held = new Set(hasOtherMode ? ['another agent, model or mode of approvals than at its start'] : []);
  for (const path of transcripts)
    for (const line of mirrorLines(path))
      if (line.type === 'held' && Date.parse(line.timestamp) >= launchedAtMs) held.add(line.what);
  return [...held];
}
