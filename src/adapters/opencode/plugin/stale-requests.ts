import type { ScreenApi } from './api.js';

/** The screen's own copy of Solid, which OpenCode lends to plugins. */
interface SolidStore {
  modifyMutable(state: unknown[], modifier: unknown): void;
  produce(change: (state: unknown[]) => void): unknown;
}
const SOLID_STORE = 'solid-js/store';

/** A request that was waiting when its turn was aborted would stay on the screen for ever, and take no answer. */
export async function dropStaleRequests({ state: { session } }: ScreenApi, id: string): Promise<void> {
  const stale = (): unknown[][] =>
    session.status(id)?.type === 'idle'
      ? [session.permission(id), session.question(id)].filter(({ length }) => length > 0)
      : [];
  if (stale().length === 0) return;
  const solid = (await import(SOLID_STORE)) as SolidStore;
  for (const requests of stale())
    solid.modifyMutable(
      requests,
      solid.produce((all) => void all.splice(0)),
    );
}
