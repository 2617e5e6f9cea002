// Sees an agent through to rest, doing only what tenure says that it needs.
import { setTimeout as delay } from 'node:timers/promises';
import * as tenure from '../../../dist/index.js';
import { STANDSTILL_MS } from './agent.js';
import { answer } from './answering.js';
import { killProgram } from './kills.js';
import { marksIn } from './marks.js';
import { clearBox, eraseDraft, fromBoxOn, pressEscape, submitDraft } from './person.js';

// Two Escapes in quick succession open a menu.
const KEY_ACTS_MS = 2500;
// A keeper's end has all programs start at once.
const START_MS = 180_000;

export async function settle(agent, random, { leavesDraft = true } = {}) {
  if (agent.draft && !leavesDraft) await eraseDraft(agent);
  let keyAtMs = -Infinity;
  for (let progress, wasUp, sinceMs; ; await delay(100)) {
    if (agent.failure) throw agent.failure;
    const activity = await agent.look();
    const isBusy = agent.open.size > 0 || agent.calls.size > 0;
    if (!isBusy && ['idle', 'done', 'error'].includes(activity.state)) return;
    const now = agent.journal.findLast(({ type }) => ['request', 'reply', 'claim'].includes(type));
    const isUp = activity.state !== 'unknown';
    if (now !== progress || isUp !== wasUp) [progress, wasUp, sinceMs] = [now, isUp, Date.now()];
    if (Date.now() - sinceMs > (isUp ? STANDSTILL_MS : START_MS))
      return agent.noteStandstill('nothing moves');

    if (activity.state !== 'blocked') await resumeIfPaused(agent);
    else if (activity.dialog && activity.dialog.options.length > 0) await answer(agent, random);
    else if (agent.draft) await random.pick([eraseDraft, submitDraft])(agent);
    else if (Date.now() - keyAtMs > KEY_ACTS_MS) {
      await clearTheWay(agent, activity, random);
      keyAtMs = Date.now();
    }
  }
}

async function resumeIfPaused(agent) {
  if (![...agent.open].some(({ id }) => id)) return;
  const { state, queue } = await tenure.showAgent({ id: agent.name });
  if (queue?.waiting > 0 && queue.paused !== null) {
    agent.note('help', { need: `a queue that is paused, shown as ${state}` });
    await tenure.resumeQueue({ id: agent.name });
  }
}

async function clearTheWay(agent, { kind, message }, random) {
  agent.note('help', { need: `blocked by a ${kind}` });
  if (kind === 'screen' && message.endsWith('restart it')) return killProgram(agent, random);
  if (kind !== 'draft') return pressEscape(agent);
  // A person's prompt comes back when its turn is interrupted. One of tenure's is not theirs to clear.
  const shown = (await fromBoxOn(agent)).join('');
  const isOwn = (number) => agent.journal.some((entry) => entry.type === 'draft' && entry.number === number);
  if (marksIn(shown).some(isOwn)) await clearBox(agent);
}
