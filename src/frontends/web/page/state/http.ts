import type { Failure } from '../../../../base/result.js';
import type { Result } from '../../../../operations/table/operation.js';
import { keptText, Store } from './store.js';

/** The part of this browser's token that is not in its cookie. */
export const deviceKey = keptText('key');

/** Why the server does not let this browser in. Null while it does. */
export const turnedAway = new Store<string | null>(null);

export function failure(message: string): Failure {
  return { schema: 'tenure.http.v1', status: 'error', code: 'io', message };
}

export const UNREACHABLE = failure('tenure cannot be reached.');

interface Request {
  body?: object;
  headers?: Record<string, string>;
  signal?: AbortSignal | undefined;
}

/** `UNREACHABLE` if no whole answer of tenure's came. The request may have arrived all the same. */
export async function request<T = Result>(
  path: string,
  { body, headers, signal }: Request = {},
): Promise<T | Failure> {
  const key = deviceKey.value;
  try {
    const response = await fetch(`/api/${path}`, {
      headers: { ...headers, 'tenure-key': key },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
      signal,
    });
    const document = (await response.json()) as T & Partial<Failure>;
    const isTurnedAway = response.status === 401 || (response.status === 429 && document.code === 'denied');
    if (isTurnedAway && path !== 'sign-in' && key === deviceKey.value)
      turnedAway.set(key === '' ? '' : 'This browser has been signed out.');
    // A front answers in its own words while the server is down.
    return typeof document.status === 'string' ? document : UNREACHABLE;
  } catch {
    return UNREACHABLE;
  }
}
