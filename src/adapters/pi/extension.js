// Pi loads this for one launch, and again at each /new, /resume, /fork and /reload. It adds what Pi does not record.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';

const MARK = 'tenure';
// tenure types this before a text that Pi would take for a command.
const SHIELD = /^\u200b\s*(?=[!:eq])/;
// Ctrl-^, which tenure presses before an Escape that is to end the turn as well as a dialog.
const WITH_TURN = '\x1e';
const CHECK_EVERY_MS = 200;
const QUITS_WITHIN_MS = 100;

/** What must outlast one load. */
const launch = (globalThis[Symbol.for('tenure.launch')] ??= takeOrders());

/** Another Pi that this one starts must not pass for one of tenure's. */
function takeOrders() {
  const orders = JSON.parse(process.env.TENURE_PI ?? '{}');
  delete process.env.TENURE_PI;
  return orders;
}

export default function extend(pi) {
  const { folder, server } = launch;
  if (server)
    pi.registerMcpServer(server.name, { command: server.command, args: server.args, exposure: 'direct' });
  pi.on('session_start', (_, { sessionManager, cwd }) => {
    const transcript = sessionManager.getSessionFile();
    if (folder && transcript) holdNote(folder, { id: sessionManager.getSessionId(), transcript, cwd });
  });
  markTurns(pi);
  markSettings(pi);
  reportPreparation(pi);
  interruptAtDialogs(pi);
}

/** The file is deleted and kept open, so that it counts for this process alone, and goes with it. */
function holdNote(folder, conversation) {
  const path = join(folder, `${randomUUID()}.pi-note`);
  const descriptor = fs.openSync(path, 'wx', 0o600);
  fs.writeFileSync(descriptor, JSON.stringify(conversation));
  fs.unlinkSync(path);
  if (launch.note !== undefined) fs.closeSync(launch.note);
  launch.note = descriptor;
}

function markTurns(pi) {
  let typed;
  let isInTurn = false;
  let interruption;
  const markInterruption = () => {
    if (interruption === undefined) return;
    clearTimeout(interruption);
    interruption = undefined;
    pi.appendEntry(MARK, { event: 'interrupted' });
  };
  pi.on('input', ({ text, images, streamingBehavior }) => {
    const plain = text.replace(SHIELD, '');
    if (!streamingBehavior) typed = plain;
    return plain === text ? undefined : { action: 'transform', text: plain, images };
  });
  pi.on('message_end', ({ message }) => {
    if (message.role === 'assistant') isInTurn = message.stopReason !== 'stop';
    if (message.role !== 'user') return undefined;
    // A template or another extension may have changed the text.
    const isChanged = typed !== undefined && typed !== (message.content[0]?.text ?? message.content);
    const mark = { ...(isChanged && { typed }), ...(isInTurn && { isWithinTurn: true }) };
    typed = undefined;
    isInTurn = true;
    return Object.keys(mark).length > 0 ? { message: { ...message, [MARK]: mark } } : undefined;
  });
  // An answer or an error is not yet the end: Pi may try again, or compact and go on.
  pi.on('agent_settled', ({ aborted }) => {
    typed = undefined;
    isInTurn = false;
    if (aborted) interruption = setTimeout(markInterruption, QUITS_WITHIN_MS);
    else pi.appendEntry(MARK, { event: 'settled' });
  });
  pi.on('before_agent_start', markInterruption);
  // Pi also aborts its turn just before it quits. That turn is cut short, and must have no end.
  pi.on('session_shutdown', ({ reason }) =>
    reason === 'quit' ? clearTimeout(interruption) : markInterruption(),
  );
  // A resume goes on from the file's last line, and a rewind writes none.
  pi.on('session_tree', () => pi.appendEntry(MARK, { event: 'rewound' }));
}

/** Pi's own lines do not tell what was chosen in a launch from what its arguments gave. */
function markSettings(pi) {
  const chose = (setting, value) => pi.appendEntry(MARK, { event: 'chose', setting, value });
  const scopeOf = ({ scopedModels = [] }) => scopedModels.map(({ model }) => model.id).join();
  let scope;
  pi.on('project_trust', () => {
    launch.hasDecidedTrust = true;
    return { trusted: 'undecided' };
  });
  pi.on('session_start', (_, context) => {
    scope = scopeOf(context);
    if (launch.hasDecidedTrust) chose('trust', context.cwd);
  });
  pi.on('model_select', ({ model, source }) => {
    if (source !== 'restore') chose('model', `${model.provider}/${model.id}`);
  });
  pi.on('thinking_level_select', ({ level }) => chose('thinking', level));
  pi.on('session_info_changed', ({ name }) => chose('name', name ?? ''));
  pi.on('before_agent_start', (_, context) => {
    if (scope !== scopeOf(context)) chose('scope', (scope = scopeOf(context)));
  });
}

/** Pi says `idle` while it waits for its MCP servers before a turn, and would add the next prompt to that turn. */
function reportPreparation(pi) {
  const report = (state) => process.stdout.write(`\x1b]7501;state=${state}:app=pi\x07`);
  let timer;
  const stop = () => clearInterval(timer);
  pi.on('before_agent_start', (_, context) => {
    if (context.mode !== 'tui') return;
    report('working');
    stop();
    // If the turn fails to begin, Pi has nothing new to report.
    timer = setInterval(() => context.isIdle() && (stop(), report('idle')), CHECK_EVERY_MS).unref();
  });
  pi.on('agent_start', stop);
  pi.on('session_shutdown', stop);
}

function interruptAtDialogs(pi) {
  let previous;
  pi.on('session_start', (_, context) => {
    context.ui.onTerminalInput((keys) => {
      if (previous === WITH_TURN && keys === '\x1b' && !context.isIdle()) context.abort();
      previous = keys;
      return undefined;
    });
  });
}
