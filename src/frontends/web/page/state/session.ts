import { isFailure } from '../../../../base/result.js';
import type { Session } from '../../messages.js';
import { connection } from './fleet.js';
import { deviceKey, request, turnedAway } from './http.js';
import { forgetKeptTexts, Store, useStore } from './store.js';

const PATIENCE_MS = 15_000;
const BROWSERS = { Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrome|CriOS/, Safari: /Safari/ };
const SYSTEMS = {
  iPhone: /iPhone/,
  iPad: /iPad/,
  Android: /Android/,
  Mac: /Mac/,
  Windows: /Windows/,
  Linux: /Linux/,
};

export const session = new Store<Session | undefined>(undefined);

/** Gives why that failed, if it did. */
export async function readSession(): Promise<string | undefined> {
  const result = await request<Session>('session', { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (isFailure(result)) return result.message;
  session.set(result);
  turnedAway.set(null);
  return undefined;
}

/** Gives why that failed, if it did. */
export async function signIn(code: string): Promise<string | undefined> {
  const named = (patterns: Record<string, RegExp>): string | undefined =>
    Object.entries(patterns).find(([, pattern]) => pattern.test(navigator.userAgent))?.[0];
  const device = [named(BROWSERS) ?? 'A browser', named(SYSTEMS)].filter(Boolean).join(' on ');
  const result = await request<{ schema: string; status: 'ok'; key: string }>('sign-in', {
    body: { code, device },
  });
  if (isFailure(result)) return result.message;
  deviceKey.set(result.key);
  return readSession();
}

/** Gives why that failed, if it did. */
export async function signOut(): Promise<string | undefined> {
  const result = await request('sign-out', { body: {} });
  if (isFailure(result)) return result.message;
  forgetKeptTexts();
  turnedAway.set('');
  return undefined;
}

export interface Abilities {
  /** Whether this browser may use the operation on this server. */
  offers: (operation: string) => boolean;
  isReadOnly: boolean;
  /** While it is not, what the page shows may be out of date, and nothing is sent. */
  isLive: boolean;
}

export function useAbilities(): Abilities {
  const { operations = [], isReadOnly = true } = useStore(session) ?? {};
  return {
    offers: (name) => operations.includes(name),
    isReadOnly,
    isLive: useStore(connection).state === 'live',
  };
}
