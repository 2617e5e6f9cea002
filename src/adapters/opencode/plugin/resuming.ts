import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { mirrorPath } from '../places.js';
import { type Model, type ScreenApi, type Session, STRICT } from './api.js';
import { OPTIONS } from './launch.js';
import { MirrorFile } from './mirror-file.js';

/*
 * Left to itself, a resumed OpenCode works in its conversation's old folder, and takes the model and the agent of the
 * last prompt, whatever its arguments say. So what has changed since the last launch is carried into the conversation.
 */

export async function followLaunch(api: ScreenApi, folder: string): Promise<void> {
  const sessionID = OPTIONS.continue ? api.route.current.params?.sessionID : OPTIONS.session;
  if (sessionID === undefined || OPTIONS.fork) return;
  const { path, lastOpened: last } = new MirrorFile(mirrorPath(folder, sessionID));
  if (!last) return;
  // --continue may have found the conversation of another worktree's agent.
  if (last.startedIn !== process.cwd() && !OPTIONS.continue)
    await moveHere((await api.client.session.get({ sessionID }, STRICT)).data, `${path}.moving`);
  if (last.model !== OPTIONS.model || last.agent !== OPTIONS.agent) await takeNewSettings(api, sessionID);
}

/** Its own request to move a session refuses another repository. An import of one that it has only moves that. */
async function moveHere(info: Session, scratch: string): Promise<void> {
  fs.writeFileSync(scratch, JSON.stringify({ info, messages: [] }), { mode: 0o600 });
  try {
    await promisify(execFile)(process.execPath, ['import', '--pure', scratch]);
  } finally {
    fs.rmSync(scratch, { force: true });
  }
}

/** A message without parts becomes the last prompt, and the model never sees it. */
async function takeNewSettings({ client, state }: ScreenApi, sessionID: string): Promise<void> {
  const agents = (await client.app.agents({}, STRICT)).data.filter(
    (one) => one.mode !== 'subagent' && !one.hidden,
  );
  const agent = agents.find(({ name }) => name === OPTIONS.agent) ?? agents[0];
  const model = modelOf(OPTIONS.model) ?? agent?.model ?? modelOf(state.config.model);
  await client.session.prompt({ sessionID, noReply: true, agent: agent?.name, model, parts: [] }, STRICT);
}

function modelOf(name = ''): Model | undefined {
  const [, providerID, modelID] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
  return providerID && modelID ? { providerID, modelID } : undefined;
}
