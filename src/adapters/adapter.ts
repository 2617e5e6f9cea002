import type { ProcessId } from '../platform/proc.js';
import type { Environment } from '../spec/expand.js';
import type { Pairs } from '../spec/types.js';
import type { Conversation } from './conversation.js';
import type { AdapterName } from './names.js';
import type { ScreenRules } from './screen.js';
import type { CarriedSettings } from './terms.js';
import type { ToolCall, TranscriptItem } from './transcript-item.js';
import type { UsageRules } from './usage.js';

/** How a program is started. `args` are the words after its name. */
export interface Call {
  args: readonly string[];
  environment: Environment;
}

/** The calls by which a program hands its work to a server, where that outlives the program's own processes. */
export interface ServerCalls {
  options: string[];
  commands?: string[];
  /** Its subcommand. Without this, any word may be one. */
  commandOf?: (args: readonly string[]) => string | undefined;
  /** Set to anything but 0 or false, it acts as the first of `options`. */
  variable?: string;
  /** An argument that keeps the work where tenure can see it. */
  unless?: RegExp;
}

/** A conversation that a live process has open. */
export interface OpenConversation {
  id: string;
  /** Null until the program has written it. */
  transcript: string | null;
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

/** The prompt among a program's arguments. */
export interface FirstPrompt {
  text: string;
  /** Of all the words that belong to it, such as its images. */
  indexes: number[];
}

/** What a task's earlier launches have left. */
export interface Past {
  conversation: Conversation;
  /** If not, nothing was said in it, and a new one starts. */
  isResumed: boolean;
  /** The user's own arguments resume it, so the edit must not. */
  isChosen: boolean;
  /**
   * Those of the `CarriedSettings` that it has ever had otherwise than now. Any may be with `unrecorded`, `shell` or
   * `wrapper`: an earlier release launched it, or a shell or a wrapper has given it arguments that tenure did not see.
   */
  changed: string[];
}

/** The edit of the user's arguments by which a program goes on, and yet behaves as those arguments say. */
export interface Relaunch {
  added: string[];
  /** Each is `--name=value`, and is needed only by a release that has that option. */
  addedIfListed?: string[];
  dropped: number[];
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

/** A launch that may be put to sleep. */
export interface RunningLaunch {
  /** All that it has had open. */
  transcripts: string[];
  /** Those in which it has worked. */
  folders: string[];
  launchedAtMs: number;
  /** Null if a wrapper or a shell hides some. */
  args: readonly string[] | null;
  /** Its screen shows another mode than at its start. */
  hasOtherMode: boolean;
  /** Someone chose in a menu before its first turn, so no turn shows what it was launched with. */
  hasEarlyChoice: boolean;
}

/** All that tenure knows of one coding agent. */
export interface Adapter {
  name: AdapterName;
  /** As its makers write it. */
  title: string;
  /** Of its npm package, without the scope. */
  packageName: string;
  /** The variables by which it tells a tool call which conversation made it. */
  markers: RegExp;
  /** Any of these shows that a command runs as its tool call, and so perhaps in its sandbox. */
  toolCallVariables: string[];
  /** The variable that moves its `home`. */
  homeVariable: string;
  /** The folder in which it keeps its conversations. One daemon serves each such folder. */
  home(environment: Environment): string;

  /** What keeps all its work in its own processes. */
  isolation(call: Call): { flags: string[]; variables: Pairs };
  serverCalls: ServerCalls;
  /** Its work may run in the daemon that all sessions of its `home` share. */
  usesDaemon(call: Call): boolean;
  isDaemon(args: readonly string[]): boolean;
  stopDaemonCommand: string;

  /** It runs the model's commands in a login shell, which need not keep the task's `PATH`. */
  usesLoginShell?: boolean;
  /** What gives it the server's tools, with no approval to wait for. The first word starts with a flag's name. */
  mcpArguments(server: McpServer, args: readonly string[]): string[];

  /** By the names of their scripts, which users' settings hold. */
  hooks: Record<string, ShippedHook>;
  /** A folder of the workspace whose Markdown files import others by lines of `@path`. */
  rulesFolder?: string;

  /** It does one job and ends, so a second launch would do the job twice. */
  isOneShot(args: readonly string[]): boolean;
  /** The job is the model's work, and no chore such as printing a version. */
  isModelJob(args: readonly string[]): boolean;
  /** They have it go on with an earlier conversation of their own choice. */
  choosesConversation(args: readonly string[]): boolean;
  /** False if these arguments choose the conversation themselves, or start none. */
  canResume(args: readonly string[]): boolean;
  /** The flag or subcommand that resumes, as the program's help lists it. */
  resumeWord: string;
  /** Undefined if there is none, or if each launch with these arguments has a conversation of its own. */
  firstPrompt(args: readonly string[]): FirstPrompt | undefined;
  carriedSettings(call: Call, cwd: string, home: string): CarriedSettings | Promise<CarriedSettings>;
  /** Throws if the conversation would keep a setting that the arguments no longer give. */
  relaunch(past: Past, call: Call, cwd: string): Relaunch;
  /** A file that a process holds open while no other may have the conversation. */
  conversationLock?(home: string, id: string): string;
  conversationsOf(process: ProcessId, home: string): OpenConversation[];
  /** For any process, whoever started it. `homes` are those that it may have. */
  workplaceFiles(pid: number, homes: string[], openFiles: string[]): WorkplaceFile[];
  /** How to have the program delete one conversation, if it has a command for that. */
  deleteConversation?(home: string, id: string): { args: string[]; variables: Pairs };
  /** The file in which the conversation goes on, wherever it now lies. Never an earlier part than `known`. */
  findTranscript(home: string, id: string, known?: string | null): string | undefined;
  /** The part whose first `bytes` come before this transcript's own lines, as after a fork or a rewind. */
  baseOf?(transcript: string): { id: string; bytes: number } | undefined;
  findPart?(home: string, partId: string): string | undefined;
  /** All that it has stored. This reads the start of every transcript. */
  offshootsIn?(home: string): Offshoot[];
  /** Tells the lines that a rewind has taken back, where the program leaves them in the file. */
  findUndone?(transcript: string): (line: Record<string, unknown>) => boolean;
  /** Undefined for a line that is not this program's. `malformed`: a message in a form that it does not know. */
  readTranscriptLine(line: Record<string, unknown>): TranscriptItem[] | 'malformed' | undefined;

  /** The calls that its subagents have made since then and not yet begun, which its own transcript lacks. `ids` are of those that it names. */
  callsOfHelpers?(transcript: string, sinceMs: number, ids: string[]): ToolCall[];
  /** The files in which the subagents of a process with these transcripts write, however deep they are. */
  helperTranscripts(process: ProcessId, transcripts: string[]): string[];

  /** The timers, jobs and settings that only the running program has, and that it does not report. Throws if it cannot tell. */
  heldInMemory(launch: RunningLaunch): string[];
  usage: UsageRules;

  screen: ScreenRules;
  /** Stops the subagents that work in the background. */
  stopHelpersKeys?: string[];
  /** The pastes that put this text into the box as if it had been typed. */
  toPastes(text: string): string[];
  /** It takes a bare "exit", and a slash after white space, for text. */
  hasOnlyExactCommands?: boolean;

  /** The user's file that lists the trusted folders. */
  trustFile(environment: Environment): string;
  /** In a worktree of a bare repository or a submodule, it asks about the git folder, and not about the worktree. */
  trustsGitFolders?: boolean;
  /** That file's text with `folder` trusted. Throws a `SyntaxError` if it cannot be done safely. */
  withTrust(text: string | undefined, folder: string): string | Promise<string>;
}
