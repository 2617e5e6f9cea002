import { join } from 'node:path';
import * as v from 'valibot';
import { TenureError } from '../../base/errors.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import type { RunningLaunch } from '../adapter.js';
import { readNamedFile } from '../program-files.js';
import { idOf, projectOf } from './conversations.js';
import { MESSAGE, NOT_RESUMED, recordsOf, textsOf } from './messages.js';

/** All that has been submitted in a folder. Only this has the slash commands. */
const HISTORY = v.object({
  entries: v.array(v.object({ sessionId: v.string(), timestamp: v.string(), message: v.string() })),
});
const FOR_ONE_LAUNCH = /^\/(model(?= |$)|(?:mcp|extensions) (?:en|dis)able(?= .*\bsession\b))/;
const FOR_ITSELF = /^(Switched to fallback model|Loop detection has been disabled)\b/;

/** A resume brings back the messages, and nothing else. */
export function heldInMemory(launch: RunningLaunch): string[] {
  const { transcripts, launchedAtMs, hasOtherMode, hasAllowedAlways } = launch;
  const commands = commandsSince(transcripts, launchedAtMs).flatMap(
    (text) => FOR_ONE_LAUNCH.exec(text)?.[1] ?? [],
  );
  return [
    ...new Set([
      ...(hasOtherMode ? ['an approval mode that a resume would undo'] : []),
      ...commands.map((name) => `a setting from /${name} that a resume would undo`),
      ...(hasAllowedAlways ? ['an approval for this session, which a resume would undo'] : []),
      ...transcripts.flatMap((path) => [...lostFrom(path, launchedAtMs)]),
    ]),
  ];
}

function commandsSince(transcripts: string[], sinceMs: number): string[] {
  const ids = transcripts.map(idOf);
  return [...new Set(transcripts.map(projectOf))].flatMap((project) => {
    const path = join(project, 'logs.json');
    const history = asShape(HISTORY, parseJsonObject(`{"entries":${readNamedFile(path) ?? '[]'}}`));
    if (!history) throw new TenureError('io', `${path} is damaged`);
    return history.entries.flatMap(({ sessionId, timestamp, message }) =>
      ids.includes(sessionId) && Date.parse(timestamp) >= sinceMs ? message : [],
    );
  });
}

function* lostFrom(transcript: string, sinceMs: number): Generator<string> {
  for (const line of recordsOf(transcript)) {
    const message = asShape(MESSAGE, line);
    if (!message || Date.parse(message.timestamp) < sinceMs) continue;
    const text = textsOf(message.content).join('');
    if (message.type === 'info' && FOR_ITSELF.test(text))
      yield 'a choice from a dialog that a resume would undo';
    if (message.type === 'user' && NOT_RESUMED.test(text) && /^\s*[/?]/.test(text))
      yield 'a prompt that starts with / or ?, which a resume would drop';
  }
}
