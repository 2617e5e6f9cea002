/* The part of OpenCode's interface for plugins that tenure uses. */

export interface Session {
  id: string;
  parentID?: string;
  title: string;
  directory: string;
  time: { created: number };
  revert?: { messageID: string };
}

export interface ErrorInfo {
  name: string;
  data?: {
    message?: string;
    statusCode?: number;
    isRetryable?: boolean;
    responseBody?: string;
    responseHeaders?: Record<string, string>;
  };
}

export interface Message {
  id: string;
  sessionID: string;
  role: 'user' | 'assistant';
  time: { created: number; completed?: number };
  agent?: string;
  parentID?: string;
  modelID?: string;
  finish?: string;
  /** True for the summary of a compaction. */
  summary?: unknown;
  error?: ErrorInfo;
}

export type Part = { id: string; messageID: string; sessionID: string } & (
  | { type: 'text'; text: string; synthetic?: boolean; ignored?: boolean; time?: { end?: number } }
  | {
      type: 'tool';
      tool: string;
      metadata?: { providerExecuted?: boolean };
      state: {
        status: 'pending' | 'running' | 'completed' | 'error';
        input: Record<string, unknown>;
        error?: string;
      };
    }
  | {
      type: 'step-finish';
      reason: string;
      tokens: { input: number; output: number; reasoning: number; cache: { read: number; write: number } };
    }
  | { type: 'compaction' }
);

export interface StoredMessage {
  info: Message;
  parts: Part[];
}

export type Status = { type: 'idle' | 'busy' } | { type: 'retry'; message: string };

export type Event =
  | { type: 'session.created' | 'session.updated' | 'session.deleted'; properties: { info: Session } }
  | { type: 'session.status'; properties: { sessionID: string; status: Status } }
  | { type: 'session.error'; properties: { sessionID?: string; error?: ErrorInfo } }
  | { type: 'message.updated'; properties: { info: Message } }
  | { type: 'message.removed'; properties: { sessionID: string; messageID: string } }
  | { type: 'message.part.updated'; properties: { part: Part } }
  | { type: 'message.part.delta'; properties: { sessionID: string; partID: string; delta: string } }
  | { type: 'permission.replied'; properties: { sessionID: string; reply: string } };

export const EVENT_TYPES: Event['type'][] = [
  'session.created',
  'session.updated',
  'session.deleted',
  'session.status',
  'session.error',
  'message.updated',
  'message.removed',
  'message.part.updated',
  'message.part.delta',
  'permission.replied',
];

export type Call<Input, Output = unknown> = (
  input: Input,
  options: { throwOnError: true },
) => Promise<{ data: Output }>;
export const STRICT = { throwOnError: true } as const;

export interface Model {
  providerID: string;
  modelID: string;
}

export interface Request {
  id: string;
  sessionID: string;
}

export interface Editor {
  plainText: string;
  traits: { role?: string; status?: string };
  setText(text: string): void;
}

export interface ScreenApi {
  route: { current: { name: string; params?: { sessionID?: string } } };
  ui: { dialog: { open: boolean; clear(): void } };
  renderer: { currentFocusedEditor: Editor | null };
  lifecycle: { onDispose(dispose: () => void): void };
  event: { on(type: Event['type'], listener: (event: Event) => void): void };
  keymap: {
    intercept(
      kind: 'key',
      listener: (input: { event: { name: string; ctrl: boolean }; consume: () => void }) => void,
      options: { priority: number },
    ): void;
    getCommandEntries(query: {
      visibility: 'reachable';
      namespace: 'palette';
    }): { command: { name: string; slashName?: string; slashAliases?: string[] } }[];
    dispatchCommand(name: string): void;
  };
  state: {
    ready: boolean;
    provider: unknown[];
    config: {
      model?: string;
      experimental?: { continue_loop_on_deny?: boolean };
      mcp?: Record<string, { enabled?: boolean }>;
    };
    part(messageId: string): Part[];
    mcp(): { name: string; status: string }[];
    session: {
      get(id: string): Session | undefined;
      messages(id: string): Message[];
      status(id: string): Status | undefined;
      permission(id: string): Request[];
      question(id: string): Request[];
    };
  };
  client: {
    app: { agents: Call<object, { name: string; mode: string; hidden?: boolean; model?: Model }[]> };
    part: { delete: Call<{ sessionID: string; messageID: string; partID: string }> };
    command: { list: Call<object> };
    permission: { reply: Call<{ requestID: string; reply: string; directory: string | undefined }> };
    question: { reject: Call<{ requestID: string; directory: string | undefined }> };
    session: {
      get: Call<{ sessionID: string }, Session>;
      messages: Call<{ sessionID: string }, StoredMessage[]>;
      abort: Call<{ sessionID: string }>;
      prompt: Call<{ sessionID: string; noReply: true; agent?: string; model?: Model; parts: [] }>;
    };
  };
}

export interface ServerApi {
  client: {
    session: {
      get(input: { path: { id: string }; throwOnError: true }): Promise<{ data: Session }>;
      messages(input: { path: { id: string }; throwOnError: true }): Promise<{ data: StoredMessage[] }>;
    };
  };
}
