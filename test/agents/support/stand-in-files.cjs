// Where each program keeps its trust and its conversations, and in what form, for the stand-in.
const { randomUUID } = require('node:crypto');
const fs = require('node:fs');
const { dirname } = require('node:path');

const { HOME, CLAUDE_CONFIG_DIR, CODEX_HOME = `${HOME}/.codex`, STAND_IN_FORMAT } = process.env;
const read = (path) => (fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : '');
const prepared = (path) => (fs.mkdirSync(dirname(path), { recursive: true }), path);
const encode = (line) =>
  `${JSON.stringify(STAND_IN_FORMAT ? { kind: 'of a later release' } : { timestamp: new Date().toISOString(), ...line })}\n`;

// What each response takes.
const SPENT = { model: 'stand-in', usage: { input_tokens: 7, output_tokens: 3 } };

const claudeHome = CLAUDE_CONFIG_DIR ?? `${HOME}/.claude`;
exports.claude = {
  isTrusted: (folder) =>
    JSON.parse(read(`${CLAUDE_CONFIG_DIR ?? HOME}/.claude.json`) || '{}').projects?.[folder]
      ?.hasTrustDialogAccepted,
  transcript: (id) => `${claudeHome}/projects/-work/${id}.jsonl`,
  history: (id) => read(exports.claude.transcript(id)),
  open: (id) =>
    fs.writeFileSync(
      prepared(`${claudeHome}/sessions/${process.pid}.json`),
      JSON.stringify({ sessionId: id, cwd: process.cwd() }),
    ),
  write(sessionId, role, text, { status = 400, limit } = {}) {
    const message = (type, content, more) => ({
      type,
      message: { id: randomUUID(), content, ...(type === 'assistant' && SPENT) },
      ...more,
    });
    const fault = limit
      ? {
          error: 'rate_limit',
          apiError: 'usage_limit_reached',
          quotaLimits: { status: 'rejected', ...limit },
        }
      : { error: status === 429 ? 'rate_limit' : 'unknown', apiErrorStatus: status };
    const line = {
      user: message('user', text),
      assistant: message('assistant', [{ type: 'text', text }]),
      error: message('assistant', [{ type: 'text', text }], { isApiErrorMessage: true, ...fault }),
      tool: message('assistant', [
        { type: 'tool_use', id: randomUUID(), name: 'Bash', input: { command: text } },
      ]),
      interrupted: message('user', '[Request interrupted by user for tool use]', { rowSource: 'harness' }),
      end: { type: 'system', subtype: 'turn_duration' },
    }[role];
    // The real one writes its lines late too.
    const encoded = encode({ ...line, sessionId });
    setTimeout(
      () => fs.appendFileSync(prepared(this.transcript(sessionId)), encoded),
      Number(process.env.WRITES_AFTER_MS ?? 60),
    );
  },
};

const held = new Map();
const hold = (path) => held.get(path) ?? held.set(path, fs.openSync(prepared(path), 'a')).get(path);
exports.codex = {
  isTrusted: (folder) =>
    read(`${CODEX_HOME}/config.toml`).includes(`${JSON.stringify(folder)}]\ntrust_level = "trusted"`),
  transcript: (id) => `${CODEX_HOME}/sessions/2026/01/02/rollout-2026-01-02T03-04-05-${id}.jsonl`,
  history(id) {
    const own = read(this.transcript(id));
    const [, base] = /^.*"thread_id":"(.*?)"/.exec(own) ?? [];
    return (base ? this.history(base) : '') + own;
  },
  /** Its transcript only points to the older one. */
  fork(id, base) {
    const start = { thread_id: base, end_byte_offset: fs.statSync(this.transcript(base)).size };
    const payload = { id, cwd: process.cwd(), history_base: start };
    fs.writeSync(hold(this.transcript(id)), encode({ type: 'session_meta', payload }));
  },
  open: (id) => hold(`${CODEX_HOME}/thread-writer-locks/${id}.lock`),
  write(id, role, text, { status, limit } = {}) {
    const ofStatus = status ? { http_connection_failed: { http_status_code: status } } : 'other';
    const error = { message: text, codex_error_info: limit ? 'usage_limit_exceeded' : ofStatus };
    const item = (type, more = { content: [{ text }] }) => ({
      type: 'item_completed',
      item: { type, ...more },
    });
    const payload = {
      user: item('UserMessage'),
      assistant: item('AgentMessage'),
      tool: item('CommandExecution', { command: ['sh', '-c', text] }),
      error: { type: 'task_complete', error },
      interrupted: { type: 'turn_aborted' },
      end: { type: 'task_complete' },
    }[role];
    const file = hold(this.transcript(id));
    if (fs.fstatSync(file).size === 0)
      fs.writeSync(file, encode({ type: 'session_meta', payload: { id, cwd: process.cwd() } }));
    if (role === 'assistant' || role === 'tool')
      fs.writeSync(
        file,
        encode({ type: 'token_usage_record', payload: { response_id: randomUUID(), ...SPENT } }),
      );
    const windows = { primary: { used_percent: 100, resets_at: limit?.resetsAt } };
    if (limit)
      fs.writeSync(
        file,
        encode({ type: 'event_msg', payload: { type: 'token_count', rate_limits: windows } }),
      );
    fs.writeSync(file, encode({ type: 'event_msg', payload }));
  },
};
