import fs from 'node:fs';
import * as tenure from '../../../dist/index.js';
import { abilitiesOf } from '../../agents/suite/table.js';
import { markOf } from './marks.js';
import { plansOf } from './plans.js';
import { WAYS } from './programs/all.js';
import { judge } from './referee.js';

const STATES = ['idle', 'working', 'blocked', 'done', 'error', 'unknown'];
/** No call should come near it. It only ends one that would hang. */
export const LIMIT_MS = 120_000;
/** The model stalls for seconds at most, and tenure's longest patience is less than half of this. */
export const STANDSTILL_MS = 75_000;

/** One agent as the walk knows it, and the journal of all that was done to it, told of it, and asked of its model. */
export class Agent {
  journal = [];
  /** The prompts that have no outcome yet. */
  open = new Set();
  /** The latest that have one. */
  closed = [];
  calls = new Set();
  answeredDialogs = [];
  activity = { state: 'unknown' };
  /** A person's text that is in the box: {number, text, launch}. */
  draft;
  relaunchesDue = 0;
  kills = 0;
  failure;

  /** `continues`: its spec has `auto-continue`. */
  constructor(world, model, program, name, continues) {
    Object.assign(this, {
      world,
      model,
      program,
      name,
      continues,
      ways: WAYS[program],
      can: abilitiesOf(program),
    });
    this.plans = plansOf(this);
  }

  note(type, fields) {
    const entry = { type, atMs: Math.round(performance.now()), ...fields };
    this.journal.push(entry);
    fs.appendFileSync(this.world.path('journals', `${this.name}.jsonl`), `${JSON.stringify(entry)}\n`);
  }

  violations(isOver) {
    return judge({ journal: this.journal, runs: this.world.runs(), isOver, continues: this.continues });
  }

  noteStandstill(what) {
    this.note('standstill', {
      what,
      activity: this.activity,
      open: [...this.open].map(({ number }) => number),
    });
  }

  /** A text with a new mark, which the model will know. `word` makes the text of the mark. */
  newText(word, fields) {
    const given = { agent: this, steps: [], ...fields };
    given.number = this.model.expect(given);
    given.text = word(markOf(given.number));
    return given;
  }

  /** Lets a call go on while the walk does other things. */
  track(promise) {
    const call = promise.catch((error) => (this.failure ??= error)).finally(() => this.calls.delete(call));
    this.calls.add(call);
    return call;
  }

  /** Notes what tenure says of a prompt, unless that is no news. */
  hear(prompt, result) {
    const { status, code, outcome = null, typed, answer, message, answerError } = result;
    prompt.id ??= result.promptId ?? undefined;
    // A call that lost its keeper names an id that may never have got a record.
    if (typed === null) prompt.isInDoubt = true;
    const isRefused = prompt.id ? prompt.isInDoubt && code === 'not-found' : typed === false;
    const claim = { status, code, outcome, typed, answer, isRefused };
    if (outcome && this.relaunchesDue > 0) this.note('disturbance', { by: 'kill' });
    const told = JSON.stringify(claim);
    if (told !== prompt.told)
      this.note('claim', {
        number: prompt.number,
        id: prompt.id,
        untypedAt: prompt.untypedAt,
        ...claim,
        cause: message ?? answerError?.message,
      });
    prompt.told = told;
    if ((outcome === null && prompt.id && !isRefused) || !this.open.delete(prompt)) return;
    prompt.isOver = true;
    if (outcome && prompt.id) this.closed = [...this.closed.slice(-20), prompt];
  }

  async ask(prompt, timeoutMs) {
    const at = this.journal.length;
    const result = await tenure.wait({ ids: [this.name], promptId: prompt.id, timeoutMs });
    if (result.typed === false) prompt.untypedAt = at;
    if (result.outcome || !['timeout', 'not-running', undefined].includes(result.code))
      this.hear(prompt, result);
    return result;
  }

  /** Asks only in ways that do not wake the queue, which has to go on by itself. */
  async look() {
    await Promise.all([...this.open].filter(({ id }) => id).map((prompt) => this.ask(prompt, 1)));
    const result = await tenure.wait({ ids: [this.name], until: STATES, timeoutMs: LIMIT_MS });
    if (result.status !== 'reached') throw new Error(`wait gave ${JSON.stringify(result)}`);
    return (this.activity = result.agents[0].activity);
  }

  /** Undefined while it has no terminal. */
  async screen() {
    const result = await tenure.peek({ task: this.name });
    if (result.status === 'error' && result.code !== 'not-running')
      throw new Error(`peek: ${result.message}`);
    return result.status === 'ok' ? result : undefined;
  }

  async show() {
    const result = await tenure.showAgent({ id: this.name });
    if (result.status === 'error') throw new Error(`agent show: ${result.message}`);
    return result;
  }

  /** Undefined unless it runs. */
  async launch() {
    const [{ runtime }] = (await this.show()).tasks;
    return runtime.state === 'running' ? runtime : undefined;
  }

  /** Gives its spec these nodes, in place of those of the last call. They are in force on return. */
  declare(...nodes) {
    this.note('declare', { nodes });
    return this.world.declare(this.name, nodes);
  }
}
