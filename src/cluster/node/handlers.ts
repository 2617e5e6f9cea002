import { asResult } from '../../base/result.js';
import type { Site } from '../../catalog/paths.js';
import { readEveryBox } from '../../operations/mail/thread.js';
import { answer, type AnswerInput } from '../../operations/turns/answer.js';
import { prompt, type PromptInput } from '../../operations/turns/prompt.js';
import { AddressBook } from '../../supervisor/mail/addresses.js';
import { unreadByGuests } from './belongings.js';
import type { Context } from './context.js';
import { awaitEnd, type EvictOptions, leave, receive, release } from './hand-over.js';
import { type Heard, performHere, type Request } from './perform.js';
import { followRows } from './rows.js';
import { type Seat, type Self, siteOf } from './self.js';
import { attachHere, previewHere } from './terminals.js';
import { performLeft } from './visit.js';

/* What a call can ask of a node: any operation of the table, through `perform`, and what only a cluster needs. */

/** The same for each of several agents of this node. */
async function forEach<T>(self: Self, seats: Seat[], ask: (site: Site) => Promise<T>): Promise<T[]> {
  const answers: T[] = [];
  for (const seat of seats) {
    answers.push(await ask(siteOf(self, seat)));
    // Lets the heartbeat out.
    await new Promise(setImmediate);
  }
  return answers;
}

export const HANDLERS = {
  perform: performHere,
  performEach: ({ seats, request }: { seats: Seat[]; request: Request }, context: Context<Heard, string>) =>
    forEach(context.self, seats, (site) => performHere(request, { ...context, site })),
  performLeft,
  ready: () => Promise.resolve({}),
  retire: awaitEnd,
  // Nomad does not say when a caller has gone, so one is asked just before its text is typed.
  prompt: (input: PromptInput, { site, signal, reread }: Context) =>
    prompt(input, { site, signal }, async () => void (await reread())),
  answer: ({ input, mayPermit }: { input: AnswerInput; mayPermit: boolean }, context: Context) =>
    answer(input, context, mayPermit),
  attach: attachHere,
  preview: previewHere,
  rows: followRows,
  everyMessageEach: ({ seats }: { seats: Seat[] }, { self }: Context) =>
    forEach(self, seats, (site) => asResult('', async () => readEveryBox(await AddressBook.open(site)))),

  release,
  receive,
  leave: async (options: EvictOptions, { self, site, version, signal }: Context) => ({
    proof: await leave(site, self.busId, version(), { ...options, signal }),
  }),
  unreadByGuests: async (_: object, { site }: Context) => ({ letters: await unreadByGuests(site) }),
};

export type Handlers = typeof HANDLERS;
export type HandlerName = keyof Handlers;
