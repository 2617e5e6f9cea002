import { randomUUID } from 'node:crypto';
import { FOLDER_VARIABLE, PROMPT_VARIABLE, SESSION_ID } from '../places.js';
import { type Event, EVENT_TYPES, type ScreenApi, STRICT } from './api.js';
import { bindKeys } from './keys.js';
import { OPTIONS } from './launch.js';
import { dropStaleRequests, dropUnfinishedCompaction } from './leftovers.js';
import { LiveNote } from './live-note.js';
import { Mirror } from './mirror.js';
import { type Report, Reports } from './reports.js';
import { followLaunch } from './resuming.js';
import { Submission } from './submission.js';
import { View } from './view.js';

/* Runs beside OpenCode's screen. It reports the state, notes the conversation that is shown, and keeps its mirror. */

// Its menus and its route raise no event.
const LOOK_EVERY_MS = 100;
const FIRST_STEP_WITHIN_MS = 20_000;
const STATES = { done: 'done', failed: 'error', interrupted: 'idle' } as const;

class Watch {
  readonly view: View;
  readonly submission: Submission;
  private readonly reports = new Reports();
  private readonly note: LiveNote;
  /** Its home screen has no session until the first prompt. */
  private unbegunId: string | undefined;
  private opened: { id: string | undefined; isCopied: boolean } = { id: undefined, isCopied: true };
  private readonly tidied = new WeakMap<object, boolean>();
  private hasCommands = false;
  private isStarted = false;
  private firstBoxAtMs: number | undefined;
  private duePrompt = process.env[PROMPT_VARIABLE] || undefined;
  private readonly awaitsTurn =
    !!this.duePrompt || (!!OPTIONS.prompt && !OPTIONS.session && !OPTIONS.continue);

  constructor(
    private readonly api: ScreenApi,
    private readonly mirror: Mirror,
    folder: string,
  ) {
    this.view = new View(api, mirror);
    this.submission = new Submission(this.view);
    this.note = new LiveNote(folder);
    // Until it has the user's commands, it would send /name to the model.
    void api.client.command
      .list({}, STRICT)
      .catch(console.error)
      .then(() => (this.hasCommands = true));
  }

  look(): void {
    this.followRoute();
    for (const [id, { transcriber }] of this.mirror.followed) {
      if (transcriber.status.type !== 'idle' && id === (this.view.shownId ?? id)) this.submission.noteTurn();
      transcriber.file.flush();
      dropStaleRequests(this.api, id).catch(console.error);
    }
    if (!this.opened.isCopied) return;
    this.noteConversation();
    this.noteSwitchedServers();
    const own = this.ownReport();
    if (own.state !== 'working' && own.state !== 'blocked' && !this.tidy()) return;
    this.isStarted ||= this.hasStarted(own);
    if (this.isStarted || own.state === 'blocked')
      this.reports.send(new Map([['', own], ...this.otherWork()]));
  }

  close(): void {
    this.reports.send(new Map());
  }

  private followRoute(): void {
    const id = this.view.shownId;
    if (id === this.opened.id) return;
    const opened = (this.opened = { id, isCopied: id === undefined });
    // With --continue, the route has a stand-in at first.
    if (id === undefined || !SESSION_ID.test(id)) return;
    this.mirror.open(id).then(
      () => ((opened.isCopied = true), this.lookSafely()),
      () => (opened.id = undefined),
    );
  }

  lookSafely(): void {
    try {
      this.look();
    } catch (error) {
      console.error('tenure cannot follow this OpenCode', error);
    }
  }

  /** True once the conversation's last turn has left nothing behind. */
  private tidy(): boolean {
    const { conversation } = this.view;
    if (!conversation || this.api.state.session.messages(conversation.rootId).length === 0) return true;
    const after = conversation.transcriber.lastEnd ?? conversation;
    if (!this.tidied.has(after)) {
      this.tidied.set(after, false);
      void dropUnfinishedCompaction(this.api, conversation.rootId)
        .catch(console.error)
        .then(() => (this.tidied.set(after, true), this.lookSafely()));
    }
    return this.tidied.get(after) === true;
  }

  private noteConversation(): void {
    const { conversation } = this.view;
    if (conversation) {
      this.unbegunId = undefined;
      const { id, directory } = this.api.state.session.get(conversation.rootId) ?? conversation.session;
      this.note.write(id, directory);
    } else if (this.api.route.current.name === 'home' && (this.isStarted || this.view.box))
      this.note.write((this.unbegunId ??= randomUUID()), process.cwd());
  }

  private noteSwitchedServers(): void {
    const { state } = this.api;
    for (const { name, status } of state.mcp()) {
      const settings = state.config.mcp?.[name];
      if (!settings || (settings.enabled === false) === (status === 'disabled')) continue;
      const what = `the MCP server ${name} switched on or off by hand`;
      this.view.conversation?.transcriber.file.add({ type: 'held', key: `${process.pid} ${what}`, what });
    }
  }

  private ownReport(): Report {
    const { api, view } = this;
    const kind = (['permission', 'question'] as const).find((one) => view.requests(one).length > 0);
    // Without a kind, the profile knows no dialog, and so types no answer into the menu above it.
    if (kind)
      return api.ui.dialog.open
        ? { state: 'blocked', msg: 'a menu covers its dialog' }
        : { state: 'blocked', kind };
    const { status, lastEnd } = view.conversation?.transcriber ?? {};
    if (status && status.type !== 'idle')
      return {
        state: 'working',
        msg: status.type === 'retry' ? `trying again: ${status.message}` : undefined,
      };
    if (api.state.ready && api.state.provider.length === 0)
      return { state: 'blocked', kind: 'auth', msg: 'it has no provider of models; connect one' };
    if (api.ui.dialog.open) return { state: 'blocked', kind: 'question', msg: 'it shows a menu' };
    if (this.submission.isOnItsWay()) return { state: 'working' };
    return { state: STATES[lastEnd?.outcome ?? 'interrupted'], msg: lastEnd?.failure?.text };
  }

  /** Subagents, and conversations that were left in the middle of a turn. */
  private otherWork(): [string, Report][] {
    return [...this.mirror.followed.values()]
      .filter((one) => one !== this.view.conversation && one.transcriber.status.type !== 'idle')
      .map(({ session: { id, title } }) => [id, { state: 'working', title }]);
  }

  /** Whether it takes a prompt, and has nothing more to do for its arguments. */
  private hasStarted({ state }: Report): boolean {
    const { api, view } = this;
    const { box, conversation } = view;
    if (state === 'working' || conversation?.transcriber.lastEnd) return true;
    if (!box || !api.state.ready || !this.hasCommands) return false;
    // It takes the conversation's model from its messages, once it has loaded them.
    const isLoaded = conversation
      ? api.state.session.messages(conversation.rootId).length > 0 ||
        conversation.transcriber.file.messages.size === 0
      : !OPTIONS.fork;
    if (isLoaded && this.duePrompt !== undefined) {
      box.setText(this.duePrompt);
      this.duePrompt = undefined;
      api.keymap.dispatchCommand('prompt.submit');
    }
    this.firstBoxAtMs ??= performance.now();
    return (isLoaded && !this.awaitsTurn) || performance.now() - this.firstBoxAtMs > FIRST_STEP_WITHIN_MS;
  }
}

/** The screen keeps an event's objects, and changes them before the mirror has come to it. */
function copyOf(event: Event): Event {
  return JSON.parse(JSON.stringify(event)) as Event;
}

/** OpenCode shows no input box until this has resolved. */
async function tui(api: ScreenApi): Promise<void> {
  const folder = process.env[FOLDER_VARIABLE];
  if (!folder) return;
  try {
    await followLaunch(api, folder);
  } catch (error) {
    // The mirror is left as it is, so that the next launch tries again.
    const msg = `its conversation could not be given its new folder or model; restart it. ${String(error)}`;
    return new Reports().send(new Map([['', { state: 'blocked', msg }]]));
  }
  const mirror = new Mirror(folder, {
    session: async (sessionID) => (await api.client.session.get({ sessionID }, STRICT)).data,
    messages: async (sessionID) => (await api.client.session.messages({ sessionID }, STRICT)).data,
  });
  const watch = new Watch(api, mirror, folder);
  const look = (): void => watch.lookSafely();
  for (const type of EVENT_TYPES)
    api.event.on(
      type,
      (event) => void mirror.take(copyOf(event)).then(type === 'message.part.delta' ? undefined : look, look),
    );
  bindKeys(api, watch.view, () => watch.submission.noteEnter());
  const timer = setInterval(look, LOOK_EVERY_MS);
  api.lifecycle.onDispose(() => (clearInterval(timer), watch.close()));
}

export default { id: 'tenure', tui };
