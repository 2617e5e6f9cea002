import { useEffect, useState } from 'preact/hooks';
import { type Failure, isFailure } from '../../../../base/result.js';
import type * as table from '../../../../operations/table.js';
import { connection } from './fleet.js';
import { request, UNREACHABLE } from './http.js';
import { useStore } from './store.js';

const ASK_AGAIN_MS = 1000;

type Dashed<Schema> = Schema extends `tenure.${infer Name}.v1` ? Name : never;
type Table = typeof table;

/** The operations of the table by their paths, so that the compiler checks each call of the page. */
type Operations = {
  [
    Key in keyof Table as Key extends 'retire' ? never : Dashed<Awaited<ReturnType<Table[Key]>>['schema']>
  ]: Table[Key];
};
type Name = keyof Operations;
type OptionsOf<One extends Name> = NonNullable<Parameters<Operations[One]>[0]>;
export type AnswerOf<One extends Name> = Exclude<Awaited<ReturnType<Operations[One]>>, { status: 'error' }>;

export function read<One extends Name>(
  name: One,
  options: OptionsOf<One>,
  signal?: AbortSignal,
): Promise<AnswerOf<One> | Failure> {
  return request(name, { body: options, signal });
}

/** Asks for a change. If the answer is lost, it finds out what came of that, and never sends it again. */
export async function act<One extends Name>(
  name: One,
  options: OptionsOf<One>,
  { key = crypto.randomUUID(), query = '' }: { key?: string; query?: string } = {},
): Promise<AnswerOf<One> | Failure> {
  const answer = await post<AnswerOf<One>>(name + query, key, options);
  return answer === UNREACHABLE ? settle<One>(key) : answer;
}

/** What came of the call with this key. One that has not arrived by now is never made. */
export async function settle<One extends Name>(key: string): Promise<AnswerOf<One> | Failure> {
  for (;;) {
    const answer =
      connection.value.state === 'live' ? await post<AnswerOf<One>>('settle', key, {}) : UNREACHABLE;
    // The server's own refusal of this question says nothing of the call.
    const { schema, code } = answer as Partial<Failure>;
    if (schema !== UNREACHABLE.schema || code === 'aborted' || code === 'runtime-unknown') return answer;
    await new Promise((resolve) => setTimeout(resolve, ASK_AGAIN_MS));
  }
}

/** A request on a connection that has died would wait for ever. */
function post<T>(path: string, key: string, body: object): Promise<T | Failure> {
  const lost = new AbortController();
  const stop = connection.listen(() => connection.value.state === 'lost' && lost.abort());
  return request<T>(path, { body, headers: { 'idempotency-key': key }, signal: lost.signal }).finally(stop);
}

export interface Reading<T> {
  /** The last that was read. */
  value: T | undefined;
  /** Why the last read failed. */
  problem: Failure | undefined;
  again: () => void;
}

/** Reads now, whenever one of `occasions` changes, and when a lost connection is back. */
export function useReading<T extends { schema: string; status: string }>(
  load: (signal: AbortSignal) => Promise<T | Failure>,
  occasions: unknown[],
): Reading<T> {
  const [found, setFound] = useState<Omit<Reading<T>, 'again'>>({ value: undefined, problem: undefined });
  const [round, setRound] = useState(0);
  const isLost = useStore(connection).state === 'lost';
  useEffect(() => {
    if (isLost) return undefined;
    const over = new AbortController();
    void load(over.signal).then((result) => {
      if (over.signal.aborted) return;
      setFound(({ value }) =>
        isFailure(result) ? { value, problem: result } : { value: result, problem: undefined },
      );
    });
    return () => over.abort();
  }, [...occasions, round, isLost]);
  return { ...found, again: () => setRound((last) => last + 1) };
}
