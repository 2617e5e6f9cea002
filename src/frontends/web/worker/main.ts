import { createInterface } from 'node:readline';
import * as v from 'valibot';
import { cacheCodeOf } from '../../../base/build-info.js';
import { sha256 } from '../../../base/hash.js';
import { isFailure, toFailure } from '../../../base/result.js';
import type { Result } from '../../../operations/table/operation.js';
import { perform } from '../../../operations/table/perform.js';
import { type Command, loadCommand } from '../../cli/command.js';
import { exitCodeOf } from '../../cli/exit-code.js';
import { untilInterrupted } from '../../cli/format.js';
import { writeJsonLine, writeOut } from '../../cli/output.js';
import type { StreamMessage } from '../messages.js';
import { type Answer, once, refusal } from './once.js';
import { type Order, ORDER, VIEWER_INPUT } from './order.js';
import { followEvents, followTranscript, takeOver } from './streams.js';

/**
 * The server does each job in a process like this, so that none can hold up the server, or be cut short by its end.
 * SIGTERM says that the caller has left, and the end of the input that the server has.
 */
export async function runWorker(): Promise<number> {
  const callerLeft = untilInterrupted();
  const serverLeft = new AbortController();
  const reader = createInterface({ input: process.stdin }).on('close', () => serverLeft.abort());
  const lines = reader[Symbol.asyncIterator]();
  const order = v.parse(ORDER, JSON.parse(String((await lines.next()).value)));
  const eitherLeft = AbortSignal.any([callerLeft, serverLeft.signal]);
  cacheCodeOf('serve worker');

  if (order.type === 'call' || order.type === 'settle') {
    const { document, exitCode } = await answer(order, callerLeft, eitherLeft).catch((error) => {
      const { code, message } = toFailure('', error);
      return refusal(code, message);
    });
    writeOut(`${document}\n`);
    return exitCode;
  }

  let result: Result;
  if (order.type === 'events') result = await followEvents(order, eitherLeft);
  else if (order.type === 'transcript') result = await followTranscript(order, eitherLeft);
  else
    result = await takeOver(order, eitherLeft, (take) => {
      void (async () => {
        for await (const line of lines) take(v.parse(VIEWER_INPUT, JSON.parse(line)));
      })();
    });
  writeJsonLine({ type: 'end', failure: isFailure(result) ? result : null } satisfies StreamMessage);
  return 0;
}

async function answer(
  order: Extract<Order, { type: 'call' | 'settle' }>,
  callerLeft: AbortSignal,
  eitherLeft: AbortSignal,
): Promise<Answer> {
  if (order.type === 'settle') return once(order.record, eitherLeft);
  const { command: name, options, record } = order;
  const command = await loadCommand(name);
  if (command.operation.effect === 'reads') return call(name, command, { ...options, signal: eitherLeft });
  if (record === undefined) return call(name, command, { ...options, signal: callerLeft });
  // Its caller can come back for the answer, so it runs to its end.
  const request = sha256(JSON.stringify([name, options]));
  return once(record, callerLeft, { request, make: () => call(name, command, options) });
}

async function call(name: string, command: Command, options: object): Promise<Answer> {
  const result = await perform(name, command.operation, options, { environment: process.env });
  return { document: JSON.stringify(result), exitCode: exitCodeOf(result, command) };
}
