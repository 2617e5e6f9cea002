import { BACKENDS } from '../backends.js';
import type { OnExit } from '../keeper/launch.js';
import { Refused, unsupported } from '../keeper/protocol.js';
import { type Client, serveAsKeeper } from '../keeper/serve.js';
import { Session } from './session.js';
import { withRoomForTerminal } from './terminal-room.js';

const sessions = new Map<string, Session>();
const attached = new WeakMap<Client, Session>();

function sessionOf(tag: string): Session {
  const session = sessions.get(tag);
  if (session) return session;
  throw new Refused({ code: 'not-running', message: 'it has just ended' });
}

serveAsKeeper(BACKENDS.pty, {
  spawn(plan, onExit) {
    const onEnd: OnExit = (exit, resumeFailure) => {
      sessions.delete(plan.tag);
      onExit(exit, resumeFailure);
    };
    const session = withRoomForTerminal(() => new Session(plan, onEnd));
    sessions.set(plan.tag, session);
    return session.pid;
  },

  handle(client, message) {
    switch (message.type) {
      case 'peek':
        return sessionOf(message.tag).peek(message.scrollback);
      case 'view':
        return sessionOf(message.tag).describe();
      case 'send':
        return sessionOf(message.tag).send(client, message);
      case 'attach':
        attached.set(client, sessionOf(message.tag));
        return sessionOf(message.tag).attach(client, message);
      case 'activities':
        return { activities: [...sessions].map(([tag, { program }]) => [tag, program.currentActivity()]) };
      case 'follow':
        return sessionOf(message.tag).program.follow(client);
      case 'prompt':
        return sessionOf(message.tag).program.prompt(client, message);
      case 'outcome':
        return sessionOf(message.tag).program.outcome(client, message);
      case 'queue':
        return sessionOf(message.tag).program.readQueue();
      case 'answer':
        return sessionOf(message.tag).program.answer(client, message);
      case 'interrupt':
        return sessionOf(message.tag).program.interrupt(client, message);
      case 'reserve':
        return sessionOf(message.tag).program.reserve(client, message);
      case 'doze':
        return sessionOf(message.tag).program.doze(client, message);
      case 'type':
        return attached.get(client)?.typeFrom(client, Buffer.from(message.data, 'base64'));
      case 'resize':
        return attached.get(client)?.viewers.resize(client, message.size);
      case 'focus':
        return attached.get(client)?.viewers.focus(client, message.isFocused);
      case 'colours':
        return attached.get(client)?.noteColours(message.colours);
      default:
        throw unsupported(message.type);
    }
  },
});
