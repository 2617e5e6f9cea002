// Plays claude or codex, whichever name it is run under, as far as tenure can see them.
// The same tests run on the real programs, which keeps it true to them.
const { exec, spawn } = require('node:child_process');
const { randomUUID } = require('node:crypto');
const fs = require('node:fs');
const { basename } = require('node:path');
const launch = require('./stand-in-launch.cjs');
const script = require('./script.cjs');
const { answerWithTools } = require('./stand-in-tools.cjs');

const name = basename(process.argv[1]);
const args = process.argv.slice(2);
const files = require('./stand-in-files.cjs')[name];
const isCodex = name === 'codex';
const { HOME, STAND_IN_OLD, STAND_IN_FIRST_RUN } = process.env;
const DAEMON_FILE = `${HOME}/daemon.pid`;

let id = launch.resumedId;
let settings;
let [draft, said, dialog, turn, mayReport] = ['', '', undefined, undefined, isCodex];
let state;
let turns = 0;

if (isCodex && args[0] === 'delete') {
  fs.unlinkSync(files.transcript(args.at(-1)));
  process.exit(0);
}

function fail(code, message) {
  console.error(message);
  process.exit(code);
}

function report(next, fields = '') {
  const isNews = next !== state;
  state = next;
  if (mayReport && isNews) process.stdout.write(`\x1b]7501;state=${next}:app=${name}${fields}\x1b\\`);
}

function draw() {
  const line = draft.slice(-60).replace(/\s/g, ' ') || '\x1b[2mAsk anything\x1b[0m';
  const rule = isCodex ? '' : '─'.repeat(80);
  const foot = dialog
    ? `${linesOf(dialog).join('\r\n')}\r\n\r\n enter to confirm · esc to cancel\x1b[?25l`
    : `${rule}\x1b[20H${isCodex ? '›' : '❯'} ${line}\x1b[21H${rule}\x1b[20;${3 + Math.min(draft.length, 60)}H\x1b[?25h`;
  process.stdout.write(
    `\x1b[H\x1b[2J• ${said.slice(0, 70).replace(/\s/g, ' ')}\x1b[${dialog ? 8 : 19}H${foot}`,
  );
}

function linesOf({ text, command, row }) {
  const labels = isCodex
    ? ['Yes, proceed (y)', 'No, and tell Codex what to do differently (esc)']
    : ['Yes', 'No'];
  const sign = isCodex ? '›' : ' ❯';
  const options = labels.map(
    (label, at) => `${at === row ? sign : ' '.repeat(sign.length)} ${at + 1}. ${label}`,
  );
  if (command === undefined) return [text, '', ...options];
  const [rule, dots] = ['─'.repeat(80), '╌'.repeat(80)];
  const rows = command.match(/.{1,70}/g);
  const request = isCodex
    ? [
        '  Would you like to run the following command?',
        ...rows.map((line, at) => (at ? '  ' : '  $ ') + line),
      ]
    : [rule, ' Bash command', dots, ...rows.map((line) => ` ${line}`), dots, ' Do you want to proceed?'];
  return [...request, ...options];
}

/** Resolves to whether it was approved. Like the real dialogs, it takes Enter or a single letter for yes. */
function ask(text, reportFields, command) {
  if (reportFields !== undefined) report('blocked', `:kind=permission${reportFields}`);
  return new Promise((resolve) => {
    dialog = { text, command, row: 0, answer: (isYes) => ((dialog = undefined), resolve(isYes), draw()) };
    draw();
  });
}

async function takeTurn(prompt) {
  const own = (turn = {});
  const write = (role, text, fault) => files.write(id, role, (said = text ?? said), fault);
  fs.appendFileSync(`${HOME}/prompts.jsonl`, `${JSON.stringify(prompt)}\n`);
  write('user', prompt);
  // Like the real Claude Code, it reports only changes, and now and then a quick turn shows none.
  if (isCodex || /^\[?[A-Z]+\]? /.test(prompt) || ++turns % 3 > 0) report('working');
  const { error, status, limit, text, command, needsApproval } =
    (await answerWithTools(args, prompt)) ??
    (await script.reply(prompt, files.history(id), () => turn !== own, settings));
  if (turn !== own) return;
  if (error)
    return (write('error', error, { status, limit }), report('error', isCodex ? '' : `:msg=${btoa(error)}`));
  write('assistant', text);
  if (command !== undefined) {
    write('tool', command);
    if (
      needsApproval &&
      settings.asks !== false &&
      !(await ask(`Run ${command}?`, isCodex ? '' : `:msg=${btoa(`approve Bash: ${command}`)}`, command))
    )
      return (write('interrupted'), report('idle'));
    report('working');
    await new Promise((resolve) => exec(command, resolve));
    write('assistant', script.AFTER_COMMAND);
  }
  write('end');
  report('done');
}

function submit(prompt) {
  if (prompt === '/clear') return (files.open((id = randomUUID())), report('idle'));
  if (prompt === '/model') return void ask('Select a model');
  if (prompt !== '') void takeTurn(prompt).then(draw);
}

function press(key) {
  if (dialog && ['\x1b[A', '\x1b[B'].includes(key)) return (dialog.row = key === '\x1b[A' ? 0 : 1);
  if (dialog) return /^[\rpy\x1b]$/.test(key) && dialog.answer(key !== '\x1b' && dialog.row === 0);
  if (isCodex && state === 'done') report('idle');
  if (key.startsWith('\x1b[200~')) draft += key.slice(6, -6).replaceAll('\r', '\n');
  else if (key === '\r' && draft.endsWith('\\') && !isCodex) draft = `${draft.slice(0, -1)}\n`;
  else if (key === '\r' && /(^|\s)@\S+$/.test(draft)) return;
  else if (key === '\r' && draft.startsWith('!')) exec(draft.slice(1));
  else if (key === '\r') submit([draft.trim(), (draft = '')][0]);
  else if (key === '\x15') draft = '';
  else if (key === '\x1b' && state === 'working')
    turn = (isCodex && files.write(id, 'interrupted'), report('idle'));
  else if (key >= ' ') draft += key;
}

function readKeys() {
  let unread = '';
  return new Promise((onAnswer) => {
    process.stdin
      .setRawMode(true)
      .setEncoding('utf8')
      .on('data', (text) => {
        unread += text;
        for (
          let key;
          (key =
            /^(\x1b\[200~[^]*?\x1b\[201~|\x1b\].*?\x1b\\|\x1b(?!\[200~|\[2?0?0?$)(\[[\d;?]*[a-zA-Z~])?|[^\x1b])/u.exec(
              unread,
            )?.[0]);
        ) {
          unread = unread.slice(key.length);
          if (key.startsWith('\x1b]7501;?')) mayReport = true;
          else if (key.startsWith('\x1b[?')) onAnswer();
          else press(key);
        }
        draw();
      });
    // Every terminal answers the last question, so its answer ends the wait for the first.
    process.stdout.write('\x1b[?2004h\x1b]7501;?\x1b\\\x1b[c');
  });
}

async function main() {
  const flags = isCodex
    ? ['resume', 'fork', '--cd', '--config', ...(STAND_IN_OLD ? [] : ['--no-daemon'])]
    : ['--resume', '--mcp-config'];
  if (args.includes('--version')) return console.log('0.0.1');
  if (args.includes('--help')) return console.log(`Usage: ${name} [options]\n  ${flags.join('\n  ')}`);
  if (args.join(' ') === 'app-server daemon stop')
    return process.kill(Number(fs.readFileSync(DAEMON_FILE, 'utf8')));
  if (args[0] === 'app-server')
    return (fs.writeFileSync(DAEMON_FILE, String(process.pid)), setInterval(() => undefined, 1e6));
  if (
    args.filter((word) => word === '--no-daemon').length > (flags.includes('--no-daemon') ? 1 : 0) ||
    args.includes('--full-auto')
  )
    fail(2, 'error: unexpected argument');
  if (launch.isOneShot) {
    fs.appendFileSync(`${HOME}/prompts.jsonl`, `${JSON.stringify(launch.prompt)}\n`);
    const { error, text } = await script.reply(launch.prompt, '');
    return error ? fail(1, error) : console.log(text);
  }
  if (isCodex && !STAND_IN_OLD && !args.includes('--no-daemon') && !fs.existsSync(DAEMON_FILE)) {
    const words = ['app-server', '--listen', 'unix://', '--managed-daemon'];
    const daemon = spawn(process.argv[1], words, { detached: true, stdio: 'ignore' });
    // The next one may start before the daemon has loaded.
    fs.writeFileSync(DAEMON_FILE, String(daemon.pid));
  }
  if (
    id &&
    !(fs.existsSync(files.transcript(id)) && fs.readFileSync(files.transcript(id), 'utf8').startsWith('{'))
  )
    fail(1, `No conversation found with session ID: ${id}`);

  await readKeys();
  if (STAND_IN_FIRST_RUN) await ask('Sign in to go on');
  const link = fs.statSync('.git', { throwIfNoEntry: false })?.isFile()
    ? fs.readFileSync('.git', 'utf8')
    : '';
  const mainCheckout = /^gitdir: (.*)\/\.git\/worktrees\//s.exec(link)?.[1];
  if (![process.cwd(), mainCheckout].some(files.isTrusted))
    await ask('Trust this folder?', isCodex ? ':id=startup/trust' : `:msg=${btoa('trust this folder')}`);
  launch.enterFolder();
  const base = launch.isFork ? id : undefined;
  id = (!base && id) || randomUUID();
  settings = launch.settingsOf(id);
  if (base) files.fork(id, base);
  files.open(id);
  report('clear');
  report('idle');
  draw();
  if (launch.prompt) submit(launch.prompt);
}

void main();
