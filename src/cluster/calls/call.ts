import { type ErrorCode, TenureError } from '../../base/errors.js';
import { type Failure, toFailure } from '../../base/result.js';
import { pollDelayMs, sleep } from '../../base/time.js';
import type { HandlerName } from '../node/handlers.js';
import type { Nomad } from '../nomad/http.js';
import {
  type Berth,
  berthOf,
  liveAllocation,
  readJobState,
  type Trouble,
  troubleOf,
} from '../placement/trouble.js';
import { type Entry, type Version, versionOf } from '../store/entry.js';
import { readDeclared } from '../store/store.js';
import { BrokenOff, exchange, type Hooks, NotReached, type OptionsOf, type ResultOf } from './exchange.js';
import { SILENCE_MS } from './lines.js';

// The request itself may be what ends the node's process.
const MOST_REPEATS = 3;

/** A call that gave no result. It keeps the parts of its message, for a caller that has other advice or names the agent itself. */
export class CallFailed extends TenureError {
  /** What went wrong, with the agent's name. */
  readonly statement: string;
  /** What went wrong and what to do, with no name put before it. */
  readonly explanation: string;

  constructor(code: ErrorCode, cause: string, subject: { busId: string; node: string | null }, fix?: string) {
    const isSentence = cause.endsWith('.');
    const [name, sentence] = isSentence ? ['', cause] : [`${subject.busId}: `, `${cause}.`];
    const advice = fix === undefined ? '' : ` Next: ${fix}`;
    super(code, name + sentence + advice, subject);
    this.statement = name + sentence;
    this.explanation = sentence + advice;
  }
}

/** Runs a handler on an agent's node, once that has taken in `entry`. `berth` is for the node that it moves to. */
export async function call<Name extends HandlerName>(
  nomad: Nomad,
  entry: Entry,
  operation: Name,
  options: OptionsOf<Name>,
  hooks: Hooks<Name> & { berth?: Berth; patienceMs?: number; isRepeatable?: boolean } = {},
): Promise<ResultOf<Name> & { node: string }> {
  const { busId } = entry;
  const { patienceMs = SILENCE_MS, signal = nomad.signal } = hooks;
  let startMs = performance.now();
  let repeatsLeft = hooks.isRepeatable ? MOST_REPEATS : 0;
  let berth = hooks.berth ?? berthOf(entry);
  const fail = ({ code, message }: Pick<TenureError, 'code' | 'message'>, fix?: string): CallFailed =>
    new CallFailed(code, message, { busId, node: berth.node?.name ?? null }, fix);
  const reread = async (): Promise<Version | null> => {
    const latest = await readDeclared(nomad, busId);
    return latest ? versionOf(latest) : null;
  };
  for (;;) {
    const state = await readJobState(nomad, busId, berth);
    const allocation = liveAllocation(state, berth);
    const isLate = (): boolean => performance.now() - startMs >= patienceMs;
    try {
      if (allocation && (!state.isChanging || isLate())) {
        const request = { operation, options, version: versionOf(entry) };
        const result = await exchange(nomad, allocation, request, { ...hooks, reread, signal });
        return { ...(result as object), node: allocation.NodeName } as ResultOf<Name> & { node: string };
      }
    } catch (error) {
      if (!(error instanceof TenureError)) throw error;
      if (error instanceof BrokenOff && repeatsLeft-- > 0) startMs = performance.now();
      else if (!(error instanceof NotReached) || isLate()) throw fail(error);
    }
    if (!allocation) {
      if (!berth.node && entry.agent?.desiredState !== 'running')
        throw fail({
          code: 'not-running',
          message: `it is ${entry.agent?.desiredState ?? 'broken'}, and has never had a node`,
        });
      const trouble = troubleOf(entry, berth, state);
      if (trouble.code !== 'starting' || isLate())
        throw fail({ code: codeFor(trouble, berth), message: trouble.message }, trouble.fix);
    }
    await sleep(Math.max(100, pollDelayMs(performance.now() - startMs)), signal);
    const now = berth.node ? undefined : await readDeclared(nomad, busId);
    if (now?.record.incarnation === berth.incarnation) berth = berthOf(now);
  }
}

/** An agent that has never had a node is known not to run. Of any other, only its node can tell. */
function codeFor({ code }: Trouble, { node }: Berth): TenureError['code'] {
  if (code === 'node-unfit' || code === 'denied') return code;
  return node ? 'runtime-unknown' : 'not-running';
}

/** For a caller that treats a node's silence like any other failure that the node reports. */
export function asFailure(error: unknown): Failure<''> {
  return toFailure('', error);
}
