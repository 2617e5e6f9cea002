// What a person does at the agent's terminal. They look before they type, so a merge or an approval is never their doing.
import { PassThrough } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import * as tenure from '../../../dist/index.js';
import { until } from '../../support/processes.js';
import { stir, wordFor } from './prompting.js';

const SHOWS_WITHIN_MS = 30_000;
const KEY_GAP_MS = 250;

const press = (agent, ...keys) => tenure.send({ task: agent.name, keys });

/** At a person's pace, since two Escapes in one write are another key. */
async function pressInTurn(agent, [key, ...rest]) {
  const result = await press(agent, key);
  return rest.length === 0 ? result : delay(KEY_GAP_MS).then(() => pressInTurn(agent, rest));
}

const linesOf = async (agent) => (await agent.screen())?.text.split('\n') ?? [];

/** The screen from the input box on, or all of it if a tall text has pushed the box's top out of sight. */
export async function fromBoxOn(agent) {
  const lines = await linesOf(agent);
  return agent.ways.boxOf(lines) ?? lines;
}

/** Undefined if no box shows. */
async function boxLine(agent) {
  return agent.ways
    .boxOf(await linesOf(agent))?.[0]
    ?.replace(/\s+/g, ' ')
    .trim();
}

async function isFree(agent) {
  const line = await boxLine(agent);
  return line === '' || (line !== undefined && agent.ways.hint?.test(line));
}

/** Keys would answer a dialog that came up under them, or join a prompt that Esc hands back. */
export function mayType({ draft, relaunchesDue, activity, open }) {
  const isAtBox = ['idle', 'done', 'error', 'working'].includes(activity.state);
  const isInTheWay = ({ facts, wasEscaped }) => facts.asks || wasEscaped;
  return isAtBox && !draft && relaunchesDue === 0 && ![...open].some(isInTheWay);
}

/** Gives the box's line once `isIt` holds for it. Undefined if the launch has ended, and null if it never held. */
async function awaitBox(agent, { launch }, isIt) {
  const endMs = Date.now() + SHOWS_WITHIN_MS;
  const { line } = await until(async () => {
    const shown = (await boxLine(agent)) ?? '';
    if (isIt(shown)) return { line: shown };
    if ((await agent.launch())?.generationId !== launch) return {};
    return Date.now() > endMs && { line: null };
  });
  return line;
}

/** Each Ctrl-U takes a line or its end. Those that are left over find an empty box. */
export async function clearBox(agent) {
  const endMs = Date.now() + SHOWS_WITHIN_MS;
  do await press(agent, 'ctrl-e', 'ctrl-u', 'ctrl-u', 'ctrl-u', 'ctrl-u');
  while (!(await isFree(agent)) && (await agent.look()).kind === 'draft' && Date.now() < endMs);
}

export async function pressEscape(agent, keys = ['escape']) {
  agent.note('disturbance', { by: 'Esc' });
  for (const prompt of agent.open) prompt.wasEscaped = true;
  const result = await pressInTurn(agent, keys);
  agent.note('disturbance', { by: 'Esc' });
  return wordFor(result);
}

export async function draft(agent, random) {
  const launch = (await agent.launch())?.generationId;
  if (!(await isFree(agent))) return 'box not free';
  const steps = random.chance(0.3) ? [{ stallMs: random.between(300, 2000) }] : [];
  const { number, text } = agent.newText((mark) => `mine ${mark} here`, { steps });
  agent.note('draft', { number, text });
  await tenure.send({ task: agent.name, text, paste: random.chance(0.3) });
  const line = await awaitBox(agent, { launch }, (shown) => shown.includes(text));
  if (line === text) return ((agent.draft = { number, text, launch }), 'typed');
  // The program has put a text back into the box at the same moment.
  await clearBox(agent);
  return 'box not free';
}

/** Whether the draft is still there, and alone. */
export async function checkDraft(agent) {
  const { number, text } = agent.draft;
  const line = await awaitBox(agent, agent.draft, (shown) => shown.includes(text));
  if (line === text) return true;
  if (line === null) agent.note('draft gone', { number });
  agent.draft = undefined;
  return false;
}

async function endDraft(agent, end) {
  if (!(await checkDraft(agent))) return 'no draft';
  const { draft: ended } = agent;
  agent.draft = undefined;
  await end(ended);
  const line = await awaitBox(agent, ended, (shown) => !shown.includes(ended.text));
  return line === null ? 'it stayed' : 'it went';
}

export const eraseDraft = (agent) => endDraft(agent, () => press(agent, 'ctrl-e', 'ctrl-u'));

export const submitDraft = (agent) =>
  endDraft(agent, ({ number }) => {
    agent.note('submit', { number });
    return press(agent, 'enter');
  });

export async function typePrompt(agent, random) {
  const result = await draft(agent, random);
  return agent.draft ? submitDraft(agent) : result;
}

export async function escape(agent, random) {
  await stir(agent, random);
  const { state } = await agent.look();
  // A second one that finds the turn over opens a menu that rewinds the conversation.
  const isSecond = agent.journal.findLast(({ type, by }) => type === 'request' || by === 'Esc')?.by === 'Esc';
  return ['working', 'blocked'].includes(state) && !isSecond
    ? pressEscape(agent, agent.ways.stopKeys)
    : 'nothing to stop';
}

async function modeOf(agent) {
  const foot = (await fromBoxOn(agent)).join('\n');
  return agent.ways.mode.exec(foot)?.[1];
}

/** Never rests in a mode in which a tool needs no permit. */
export async function changeMode(agent) {
  const { modeKeys, unsafeMode } = agent.ways;
  if (!unsafeMode) return wordFor(await pressInTurn(agent, modeKeys));
  const launch = (await agent.launch())?.generationId;
  for (let mode = await modeOf(agent); mode;) {
    const before = mode;
    await pressInTurn(agent, modeKeys);
    await until(async () => {
      mode = await modeOf(agent);
      return (mode ?? before) !== before || (await agent.launch())?.generationId !== launch;
    }, 'the mode to change');
    if (mode && mode !== unsafeMode) return mode;
  }
  return 'no mode shown';
}

/** `act` is told whether the attach has ended, and whether the agent's terminal has the size of this one. */
export async function whileAttached(agent, size, act) {
  const input = Object.assign(new PassThrough(), { isTTY: true, setRawMode: () => input });
  const output = Object.assign(new PassThrough().resume(), { isTTY: true, ...size });
  const detach = new AbortController();
  let result;
  const attached = tenure.attach({ task: agent.name, input, output, signal: detach.signal });
  void attached.then((ended) => (result = ended));
  const hasSize = async () => (await agent.screen())?.columns === size.columns;
  await act(() => result !== undefined, hasSize).finally(() => detach.abort());
  return wordFor(await attached);
}

/** Attaches from a terminal of another size, and detaches once the agent's has it. */
export function resize(agent, random) {
  const [columns, rows] = [random.between(60, 200), random.between(24, 60)].map(Math.round);
  return whileAttached(agent, { columns, rows }, (hasEnded, hasSize) =>
    until(() => hasEnded() || hasSize(), 'the new size'),
  );
}
