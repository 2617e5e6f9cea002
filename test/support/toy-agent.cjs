// A coding agent that reports nothing, for tests of users' profiles. It shows `[busy]` in its title during a turn.
//   hold    works until Ctrl-G     fail    ends in an error     ask    asks for approval     leave   ends, and leaves its screen behind
//   linger  the same as hold, but it then winds down until the next key     slow   is read from the box only a while after its Enter
//   /what   is refused, and SIGUSR2 then shows a report below that
const fs = require('node:fs');

if (process.argv.includes('--help')) return void console.log('--session ID');
const at = process.argv.indexOf('--session');
const id = at < 0 ? `s${process.pid}` : process.argv[at + 1];
fs.mkdirSync(`${process.env.HOME}/.toy`, { recursive: true });
fs.writeFileSync(`${process.env.HOME}/.toy/${process.pid}.json`, JSON.stringify({ pid: process.pid, id }));

const said = [`session ${id}`];
let [text, mode, lingers] = ['', 'rest', false];

function draw() {
  const foot =
    mode === 'ask' ? ['May I?', '› 1. Sure', '  2. Never'] : [`${process.env.TOY_SIGN ?? '>>'} ${text}`];
  const title = `\x1b]0;${mode === 'work' ? '[busy]' : 'toy'}\x07`;
  process.stdout.write(`${title}\x1b[H\x1b[2J${[...said.slice(-5), ...foot].join('\r\n')}`);
}

function end(words) {
  said.push(words);
  mode = 'rest';
}

function submit() {
  const prompt = text;
  [text, mode] = ['', 'work'];
  if (prompt.trim() === '/what') return end('no such command');
  fs.appendFileSync('heard', `${id} ${prompt}\n`);
  draw();
  if (prompt === 'ask') mode = 'ask';
  else if (prompt === 'linger') lingers = true;
  else if (prompt !== 'hold') end(prompt === 'fail' ? 'error: no model' : `echo ${prompt}`);
  if (prompt === 'leave') (draw(), process.exit(0));
}

process.on('SIGUSR2', () => (said.push('a job has ended'), draw()));
process.stdin.setRawMode(true);
process.stdout.write('\x1b[?2004h');
draw();
process.stdin.on('data', (data) => {
  for (const key of data.toString().replace(/\x1b\[(20[01]~|B)/g, '')) {
    if (mode === 'ask' && 'yn'.includes(key)) end(key === 'y' ? 'allowed' : 'denied');
    else if (mode === 'ask' && key === '\r') end('chosen');
    else if (mode === 'work' && key === '\x07') end(lingers ? 'winding down' : 'stopped');
    else if (lingers) ((lingers = false), end('stopped'));
    else if (text === 'slow' && key === '\r')
      (fs.writeFileSync('entered', 'yes'), setTimeout(() => (submit(), draw()), 2000));
    else if (mode === 'rest' && key === '\r') submit();
    else if (mode === 'rest' && key >= ' ') text += key;
  }
  draw();
});
