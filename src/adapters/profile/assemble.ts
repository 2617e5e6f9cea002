import { resolve } from 'node:path';
import type { Profile } from '../../spec/profile/profile.js';
import type { Lacks } from '../abilities.js';
import type { Adapter, AdapterCode, OpenConversation } from '../adapter.js';
import { homeFolder } from '../program-files.js';
import { ArgumentRules } from './arguments.js';
import { conversationsInPidFiles } from './pid-files.js';
import { ScreenRules } from './screen-rules.js';

/** Stands for the conversation of a program that resumes without an id. */
const LATEST: OpenConversation = { id: 'latest', transcript: null, activeAtMs: 0 };

/** An adapter is a profile, and whatever code its program has. */
export function assemble(profile: Profile, code: AdapterCode = {}): Adapter {
  const { name, title = name, home, conversation, resume } = profile;
  const rules = new ArgumentRules(profile.arguments);
  return {
    name,
    title,
    profile,
    names: profile.names ?? [name],
    arguments: rules,
    screen: new ScreenRules(profile),
    home: (environment) =>
      environment.get(home?.variable ?? '') || resolve(homeFolder(environment), home?.path ?? ''),
    isolation: () => ({ flags: [], variables: [] }),
    usesDaemon: () => false,
    isDaemon: () => false,
    hooks: {},
    firstPrompt: (args) => rules.firstPrompt(args),
    carriedSettings: () => ({}),
    relaunch: ({ isResumed, isChosen, resumeWords }) => ({
      added: isResumed && !isChosen ? resumeWords : [],
      dropped: [],
    }),
    conversationsOf: (process, folder) =>
      conversation ? conversationsInPidFiles(conversation, process, folder) : resume ? [LATEST] : [],
    workplaceFiles: () => [],
    findTranscript: () => undefined,
    readTranscriptLine: () => undefined,
    helperTranscripts: () => [],
    ...code,
    lacks: { ...lacksOf(profile, code), ...code.lacks },
  };
}

function lacksOf({ name, title = name, dialogs, resume }: Profile, code: AdapterCode): Lacks {
  const unread = !code.readTranscriptLine && `tenure cannot read the transcripts of ${title}`;
  const lacks = {
    reply: unread,
    answer: !dialogs?.length && `the profile of ${title} describes no dialog`,
    transcript: unread,
    usage: !code.usage && `tenure cannot read what ${title} spends`,
    resume: !resume && `the profile of ${title} has no resume arguments`,
    sleep: !code.heldInMemory && `tenure cannot tell what ${title} would lose if it were stopped`,
    trust: code.trust === undefined && `tenure does not know where ${title} lists trusted folders`,
    mcp: !code.equip && `tenure does not know how to give ${title} an MCP server`,
    gc: !code.workplaceFiles && `tenure cannot tell in which folder a conversation of ${title} works`,
  };
  return Object.fromEntries(Object.entries(lacks).filter(([, why]) => why));
}
