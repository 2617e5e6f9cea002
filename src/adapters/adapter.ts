import type { ProcessId } from '../platform/proc.js';
import type { Environment } from '../spec/expand.js';
import type { Profile } from '../spec/profile/profile.js';
import type { Pairs } from '../spec/types.js';
import type { Lacks } from './abilities.js';
import type { Conversation } from './conversation.js';
import type { ArgumentRules, FirstPrompt } from './profile/arguments.js';
import type { ScreenRules } from './profile/screen-rules.js';
import type { CarriedSettings } from './terms.js';
import type { ToolCall, TranscriptItem } from './transcript-item.js';
import type { UsageRules } from './usage.js';

/** How a program is started. `args` are the words after its name. */
export interface Call {
  args: readonly string[];
  environment: Environment;
}

/** A conversation that a live process has open. */
export interface OpenConversation {
  id: string;
  /** Null until the program has written it. */
  transcript: string | null;
  /** Where it will write that, if `findTranscript` may not look there. */
  plannedTranscript?: string;
  /** Where it works, which need not be where it was started. */
  folder?: string | undefined;
  /** When it was last opened or written to. The latest is the one on the screen. */
  activeAtMs: number;
  /** A chat beside the main conversation. It takes prompts, but is not the one to resume. */
  isSideChat?: boolean;
}

/** A conversation that began as a fork of another, which cannot be deleted before it. */
export interface Offshoot {
  id: string;
  parentId: string;
  isSideChat: boolean;
}

/** A file that may say where a process's conversation works. */
export interface WorkplaceFile {
  path: string;
  /** Undefined if the file stands for no live conversation. */
  read: () => { id?: string | undefined; cwd?: string | undefined } | 'unreadable' | undefined;
}

/** What a hook gives back to the program that ran it. */
export interface HookAnswer {
  /** JSON for its standard output. */
  output?: object;
  /** Text with which the program is to wake its model. */
  wake?: string;
}

/** An API error that has ended a turn. */
export interface TurnFailure {
  type: string;
  /** `harmless` concerns that turn alone, `passing` ends by itself, and `lasting` only when a person acts. */
  outlook: 'harmless' | 'passing' | 'lasting' | 'unknown';
}

/** When a script of `$ST_HOOKS` runs, and how the program and tenure understand each other there. */
export type ShippedHook =
  | { event: 'start'; listsMail: boolean; worksOutsideAgents: boolean; tell(text: string): HookAnswer }
  | { event: 'compaction' }
  | { event: 'stop'; refuse(reason: string): HookAnswer }
  | { event: 'failure'; read(input: string): TurnFailure };

/** What a task's earlier launches have left. */
export interface Past {
  conversation: Conversation;
  /** If not, nothing was said in it, and a new one starts. */
  isResumed: boolean;
  /** The user's own arguments resume it, so the edit must not. */
  isChosen: boolean;
  /** The profile's resume arguments, filled in. */
  resumeWords: string[];
  /** The first prompt among the arguments, if the conversation has not had it. */
  duePrompt?: FirstPrompt | undefined;
  /**
   * Those of the `CarriedSettings` that it has ever had otherwise than now. Any may be with `unrecorded`, `shell` or
   * `wrapper`: an earlier release launched it, or a shell or a wrapper has given it arguments that tenure did not see.
   * `command` is what the task runs round the program's arguments, such as a `cd`.
   */
  changed: string[];
}

/** The edit of the user's arguments by which a program goes on, and yet behaves as those arguments say. */
export interface Relaunch {
  added: string[];
  /** Each is `--name=value`, and is needed only by a release that has that option. */
  addedIfListed?: string[];
  dropped: number[];
  /** Their values are not recorded. */
  variables?: Pairs;
  isFork?: boolean;
}

/** A program that speaks the Model Context Protocol on its standard input and output. */
export interface McpServer {
  name: string;
  command: string;
  args: string[];
  /** The task's variables that it needs. */
  variables: string[];
}

/** What an adapter may use to equip one launch. */
export interface Kit {
  /** Private, in the catalog, and the same for all of this program's launches on a host. */
  folder: string;
  /** Stores a file there, under a name that changes with its text, and gives its path. */
  file(name: string, text: string): string;
  cwd: string;
  /** Only if the spec asks for it. Its tools must need no approval. */
  mcp: McpServer | undefined;
}

export interface Equipment {
  /** Each starts with a flag's name. Unless the program's help lists that, it is left out, or holds a launch with `mcp`. */
  options: string[][];
  /** They replace the task's own, and so must include what those say. Their values are not recorded. */
  variables: Pairs;
}

/** Where a program lists the folders that it trusts. */
export interface TrustRules {
  file(environment: Environment, args: readonly string[]): string;
  /**
   * What it asks about in a linked worktree, if not the main checkout. `git-folder`: the same, but the git folder if
   * the repository is bare or a submodule.
   */
  ofWorktree?: 'git-folder' | 'worktree';
  /** That file's text with `folder` trusted. Throws a `SyntaxError` if it cannot be done safely. */
  add(text: string | undefined, folder: string): string | Promise<string>;
}

/** A launch that may be put to sleep. */
export interface RunningLaunch {
  /** All that it has had open. */
  transcripts: string[];
  /** Those in which it has worked. */
  folders: string[];
  launchedAtMs: number;
  home: string;
  /** Null if a wrapper or a shell hides some. */
  args: readonly string[] | null;
  /** Its screen shows another mode than at its start. */
  hasOtherMode: boolean;
  /** Someone chose in a menu before its first turn, so no turn shows what it was launched with. */
  hasEarlyChoice: boolean;
  /** Someone may have allowed a request for more than once. */
  hasAllowedAlways?: boolean | undefined;
}

/** What a program's code adds to its profile. Its `lacks` are those that do not follow from a missing member. */
export type AdapterCode = Partial<
  Omit<Adapter, 'name' | 'title' | 'profile' | 'names' | 'arguments' | 'screen'>
>;

/** All that tenure knows of one coding agent. */
export interface Adapter {
  name: string;
  /** As its makers write it. */
  title: string;
  profile: Profile;
  /** Of its commands, and of its npm packages without the scope. */
  names: string[];
  arguments: ArgumentRules;
  screen: ScreenRules;
  lacks: Lacks;
  /** It downloads its updates to another place and runs those, so its package does not tell its version. */
  updatesElsewhere?: boolean;

  /** The folder in which it keeps its conversations. One daemon serves each such folder. */
  home(environment: Environment): string;

  /** What keeps all its work in its own processes. */
  isolation(call: Call): { flags: string[]; variables: Pairs };
  /** Its work may run in the daemon that all sessions of its `home` share. */
  usesDaemon(call: Call): boolean;
  isDaemon(args: readonly string[]): boolean;
  stopDaemonCommand?: string;

  /** What one launch needs besides its profile's variables: an extension, or the MCP server. */
  equip?(call: Call, kit: Kit): Equipment;

  /** By the names of their scripts, which users' settings hold. */
  hooks: Record<string, ShippedHook>;
  /** A folder of the workspace whose Markdown files import others by lines of `@path`. */
  rulesFolder?: string;

  /** Undefined if there is none, or if each launch with these arguments has a conversation of its own. */
  firstPrompt(args: readonly string[]): FirstPrompt | undefined;
  carriedSettings(call: Call, cwd: string, home: string): CarriedSettings | Promise<CarriedSettings>;
  /** Throws if the conversation would keep a setting that the arguments no longer give. */
  relaunch(past: Past, call: Call, cwd: string): Relaunch;
  /** Its `--help` takes as long as its start, and every release whose conversations tenure knows can resume. */
  isSureToResume?: boolean;
  /** False if its program would find nothing to resume in this transcript, and so would refuse to. */
  isResumable?(transcript: string): boolean;
  /** Puts a conversation where a launch in `cwd` will find it. */
  bringConversation?(conversation: Conversation, transcript: string, cwd: string): void;
  /** What is deleted with a transcript. Undefined if that file is not this conversation's. */
  filesOfConversation?(transcript: string, id: string): string[] | undefined;
  /** A file that a process holds open while no other may have the conversation. */
  conversationLock?(home: string, id: string): string | undefined;
  conversationsOf(process: ProcessId, home: string): OpenConversation[];
  /** For any process, whoever started it. `homes` are those that it may have. */
  workplaceFiles(pid: number, homes: string[], openFiles: string[]): WorkplaceFile[];
  /** How to have the program delete one conversation, if it has a command for that. */
  deleteConversation?(home: string, id: string): { args: string[]; variables: Pairs };
  /** The file in which the conversation goes on, wherever it now lies. Never an earlier part than `known`. */
  findTranscript(home: string, id: string, known?: string | null): string | undefined;
  /** The part whose first `bytes` come before this transcript's own lines, as after a fork or a rewind. */
  baseOf?(transcript: string): { id: string; bytes: number } | undefined;
  /** Whether it began as a fork that has all the earlier lines itself. */
  isCopy?(transcript: string): boolean;
  findPart?(home: string, partId: string): string | undefined;
  /** All that it has stored. This reads the start of every transcript. */
  offshootsIn?(home: string): Offshoot[];
  /** Tells the lines that a rewind has taken back, where the program leaves them in the file. */
  findUndone?(transcript: string): (line: Record<string, unknown>) => boolean;
  /**
   * Undefined for a line that is not this program's. `malformed`: a message in a form that it does not know.
   * `reader` is the same for all the lines of one reading, for a format in which they depend on each other.
   */
  readTranscriptLine(
    line: Record<string, unknown>,
    reader?: object,
  ): TranscriptItem[] | 'malformed' | undefined;

  /** The calls that its subagents have made since then and not yet begun, which its own transcript lacks. `ids` are of those that it names. */
  callsOfHelpers?(transcript: string, sinceMs: number, ids: string[]): ToolCall[];
  /** The files in which the subagents of a process with these transcripts write, however deep they are. */
  helperTranscripts(process: ProcessId, transcripts: string[]): string[];

  /** The timers, jobs and settings that only the running program has, and that it does not report. Throws if it cannot tell. */
  heldInMemory?(launch: RunningLaunch): string[];
  /** It gives each MCP server a session of its own, as it does each command. */
  detachesServers?: boolean;
  usage?: UsageRules;
  /** Null if it never asks. */
  trust?: TrustRules | null;
}
