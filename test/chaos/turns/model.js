import { setTimeout as delay } from 'node:timers/promises';
import { FREE } from '../../agents/support/apis/parts.js';
import { historyOf } from './history.js';
import { marksIn, repliesIn, replyText } from './marks.js';

const isContinuation = ({ from, text }) => from === 'user' && text.startsWith('[tenure] Your last turn');

/** Figures that differ, so that a response that is missed cannot cancel one that is counted twice. */
const costOf = (serial) => ({
  input: 5 + (serial % 13),
  created: serial % 3,
  cached: 90 + (serial % 37),
  output: 3 + (serial % 7),
});

/** The mock model's mind. It follows the plan of the latest marked text, and logs each request in that agent's journal. */
export class Model {
  /** By number: {agent, steps, awaitsReport, parent, isOver}. */
  #texts = [undefined];
  /** By serial: {number, isWhole}, with the number of the text that it was for. */
  #replies = [undefined];
  #seen = new Set();

  /** Gives the number for its mark. */
  expect(text) {
    return this.#texts.push(text) - 1;
  }

  async reply({ api, body, isCancelled }) {
    const history = historyOf(api, body);
    // Claude Code puts what a person types during a turn into a tool's result.
    const marked = history.filter(({ from, text }) => from !== 'model' && marksIn(text).length > 0);
    if (marked.length === 0) return this.#replyToReports(history);
    const numbers = marked.flatMap(({ text }) => marksIn(text));
    const number = numbers.at(-1);
    const text = this.#texts[number];
    const since = history.slice(history.indexOf(marked.at(-1)) + 1);
    const news = history.slice(history.findLastIndex(({ from }) => from === 'model') + 1);
    // Copilot CLI puts in a call of its own, which has no words, to read the output of a job that has ended.
    const unheard = history.slice(
      history.findLastIndex((item) => item.from === 'model' && item.text !== '') + 1,
    );
    const fresh = marked.filter((item) => marksIn(item.text).some((one) => !this.#seen.has(one)));
    for (const one of numbers) this.#seen.add(one);
    text.agent.note('request', {
      history: numbers,
      isOpening: since.every(({ from, text }) => from === 'program' && !text.includes('task-notification')),
      firstSeen: fresh,
      wallMs: Date.now(),
      // Which one it is, since that text.
      continuation: news.some(isContinuation) ? since.filter(isContinuation).length : undefined,
      isMail: news.some((item) => item.text.startsWith('[DING]')) || undefined,
      heard: unheard.filter((item) => !marked.includes(item)).map((item) => item.text.slice(0, 600)),
    });

    const { stallMs = 0, hold, isInterim, isStray, ...step } = this.#stepFor(number, since, news);
    const endMs = Date.now() + stallMs;
    while ((Date.now() < endMs || hold?.isReleased === false) && !isCancelled()) await delay(25);
    const isWhole = !(
      step.error ||
      step.isDropped ||
      step.isShort ||
      step.command ||
      step.own ||
      step.question
    );
    const serial = this.#replies.push({ number, isWhole }) - 1;
    const endsTurn = (item) =>
      item.from === 'model' && repliesIn(item.text).some((one) => this.#replies[one].isWhole);
    const reported = this.#reportsIn(history.slice(history.findLastIndex(endsTurn) + 1));
    const ends = isWhole ? [...(isInterim || isStray ? [] : [number]), ...reported] : [];
    return this.#send({ serial, number, ends, isCancelled: isCancelled() }, step);
  }

  #send(entry, step = {}) {
    const { agent, parent } = this.#texts[entry.number];
    const { error, status = 400, limit, isDropped, isShort, usage = costOf(entry.serial) } = step;
    agent.note('reply', {
      ...entry,
      parent,
      isShort,
      isDropped,
      cost: error ? undefined : [usage.input + usage.created, usage.cached, usage.output],
      mayPass: isDropped || limit || status !== 400 ? true : undefined,
      resetsAtMs: limit && limit.resetsAt * 1000,
    });
    return { ...step, usage, text: replyText(entry.serial) };
  }

  /** A subagent may report to a conversation that has been cleared since. */
  #replyToReports(history) {
    const ends = this.#reportsIn(history.slice(history.findLastIndex(({ from }) => from === 'model') + 1));
    const [number] = ends;
    if (number === undefined) return { text: 'Nothing to do.', usage: FREE };
    const serial = this.#replies.push({ number, isWhole: true }) - 1;
    return this.#send({ serial, number, ends, isCancelled: false });
  }

  /** The prompts whose subagents have their say in these items. */
  #reportsIn(items) {
    return items
      .flatMap(({ from, text }) => (from === 'model' ? [] : repliesIn(text)))
      .flatMap((serial) => this.#texts[this.#replies[serial].number].parent ?? []);
  }

  #stepFor(number, since, news) {
    const text = this.#texts[number];
    const stage = since.filter((item) => item.from === 'model' && repliesIn(item.text).length > 0).length;
    // A reason for a denial, the answer to a question, or the call for a summary.
    if (since.some(({ from }) => from === 'user')) return {};
    // A job's end starts a turn of its own, which must open no dialog under a person's hands.
    if (text.isOver) return { isStray: true };
    const { firstTry, ...step } = text.steps[stage] ?? {};
    if (firstTry && !text.wasTried) return ((text.wasTried = true), firstTry);
    if (stage < text.steps.length) return step;
    if (text.awaitsReport) return { isInterim: !this.#reportsIn(since).includes(number) };
    const isGoingOn =
      stage === 0 || news.some(({ from }) => from === 'tool') || text.steps[stage - 1]?.isShort;
    return { isStray: !isGoingOn };
  }
}
