// Draws like a coding agent at work: a spinner and an input box that are redrawn ten times a second, under an
// answer that scrolls. It sets titles, prints links, reports its state, and now and then repaints everything.
const FRAME_MS = 100;
const FRAMES_A_TURN = 300;
const BOX_ROWS = 5;
const SPINNER = [...'⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'];

const colour = (nth, text) => `\x1b[38;2;${nth % 256};${(nth * 7) % 256};200m${text}\x1b[39m`;
const link = (nth) => `\x1b]8;;file:///src/file-${nth}.ts\x1b\\file-${nth}.ts\x1b]8;;\x1b\\`;
const report = (state, text) => `\x1b]7501;state=${state}:msg=${btoa(text)}\x07`;
const answer = (nth) => `● ${colour(nth, `Step ${nth}`)}: \x1b[1medited\x1b[22m ${link(nth)} ✅ 完了\n`;

function box(frame) {
  const spinner = colour(frame, `${SPINNER[frame % SPINNER.length]} Thinking…`);
  const edge = '─'.repeat(76);
  return `${spinner} \x1b[2m(${frame} tokens)\x1b[22m\n╭${edge}╮\n│ >${' '.repeat(74)}│\n╰${edge}╯\n  ? for help\n`;
}

let frame = 0;
process.stdout.write(box(frame));
setInterval(() => {
  frame += 1;
  const step = frame % FRAMES_A_TURN;
  const parts = ['\x1b[?2026h', '\x1b[1A\x1b[2K'.repeat(BOX_ROWS), `\x1b]0;Working ${frame}\x07`];
  if (step === 0) parts.push(report('done', ''), '\x1b[2J\x1b[H');
  if (step === 0) for (let nth = frame - 60; nth < frame; nth += 1) parts.push(answer(nth));
  if (step % 10 === 1) parts.push(report('working', `Step ${frame}`));
  if (frame % 2 === 0) parts.push(answer(frame));
  process.stdout.write(`${parts.join('')}${box(frame)}\x1b[?2026l`);
}, FRAME_MS);
