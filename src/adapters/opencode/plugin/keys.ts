import { type ScreenApi, STRICT } from './api.js';
import type { View } from './view.js';

/*
 * OpenCode shows the selected option by colour alone, a user may rebind its keys, and Escape means something else in a
 * subagent's dialog. So the profile's keys, each pressed with Ctrl, are the plugin's own.
 */

const REPLIES = new Map([
  ['f9', 'once'],
  ['f10', 'always'],
  ['f11', 'reject'],
]);
const INTERRUPT = 'f12';
const BEFORE_ITS_OWN = { priority: 100 };

export function bindKeys(api: ScreenApi, view: View, onEnter: () => void): void {
  api.keymap.intercept(
    'key',
    ({ event: { name, ctrl }, consume }) => {
      if (name === 'return') onEnter();
      const reply = ctrl ? REPLIES.get(name) : undefined;
      if (reply !== undefined) answer(api, view, reply).catch(console.error);
      else if (ctrl && name === INTERRUPT) interrupt(api, view).catch(console.error);
      else if (ctrl || name !== 'return' || !runCommand(api, view)) return;
      consume();
    },
    BEFORE_ITS_OWN,
  );
}

async function answer({ client, ui }: ScreenApi, view: View, reply: string): Promise<void> {
  if (ui.dialog.open) return;
  const [permission] = view.requests('permission');
  const [question] = view.requests('question');
  if (permission)
    await client.permission.reply(
      { requestID: permission.id, directory: permission.directory, reply },
      STRICT,
    );
  else if (question && reply === 'reject')
    await client.question.reject({ requestID: question.id, directory: question.directory }, STRICT);
}

async function interrupt(api: ScreenApi, view: View): Promise<void> {
  const { client, state, ui } = api;
  // The key comes again if a turn goes on behind the menu.
  if (ui.dialog.open) return ui.dialog.clear();
  const sessionID = view.conversation?.rootId;
  if (sessionID === undefined) return;
  const [request] = [...view.requests('permission'), ...view.requests('question')];
  // This ends the turn too, and unlike an abort it lets OpenCode record the last response's tokens.
  if (request?.sessionID === sessionID && !state.config.experimental?.continue_loop_on_deny)
    await answer(api, view, 'reject');
  else await client.session.abort({ sessionID }, STRICT);
}

/**
 * OpenCode runs a command such as /new only from its list of completions, which also takes a name that is merely
 * similar. tenure ends the name with a space to keep that list shut, so the command of exactly that name is run here.
 */
function runCommand({ keymap }: ScreenApi, { box }: View): boolean {
  const name = box?.traits.status === undefined ? /^\/(\S+) $/.exec(box?.plainText ?? '')?.[1] : undefined;
  if (!box || name === undefined) return false;
  const entry = keymap
    .getCommandEntries({ visibility: 'reachable', namespace: 'palette' })
    .find(({ command }) => command.slashName === name || command.slashAliases?.includes(name));
  if (!entry) return false;
  keymap.dispatchCommand('prompt.clear');
  keymap.dispatchCommand(entry.command.name);
  return true;
}
