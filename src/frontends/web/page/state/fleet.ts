import type { FleetMessage, LiveAgent } from '../../messages.js';
import { Store } from './store.js';
import { Stream } from './stream.js';

export interface Fleet extends Pick<FleetMessage, 'errors' | 'hasSupervisor'> {
  /** Those who need a person come first. */
  agents: LiveAgent[];
}

export type Connection =
  { state: 'connecting' | 'live' } | { state: 'lost'; since: Date; cause?: string | undefined };

/** Undefined until it has been heard. While the connection is lost, it is the last that was. */
export const fleet = new Store<Fleet | undefined>(undefined);
export const connection = new Store<Connection>({ state: 'connecting' });

/** Gives the function that stops it. A WebSocket that fails does not say why, so `onLost` may ask. */
export function followFleet({ onLost, onBack }: Record<'onLost' | 'onBack', () => void>): () => void {
  let cause: string | undefined;
  const stream = new Stream(
    'fleet',
    {},
    {
      message(message) {
        if (message.type === 'end') cause = message.failure?.message;
        if (message.type !== 'fleet') return;
        const known = new Map(
          [...(fleet.value?.agents ?? []), ...message.agents].map((one) => [one.id, one]),
        );
        fleet.set({ ...message, agents: message.order.flatMap((id) => known.get(id) ?? []) });
        if (connection.value.state === 'lost') onBack();
        if (connection.value.state !== 'live') connection.set({ state: 'live' });
      },
      lost() {
        const before = connection.value;
        connection.set({ state: 'lost', since: before.state === 'lost' ? before.since : new Date(), cause });
        cause = undefined;
        onLost();
        return true;
      },
    },
  );
  return () => {
    stream.close();
    fleet.set(undefined);
    connection.set({ state: 'connecting' });
  };
}

export function isInTurn({ state }: LiveAgent): boolean {
  return state === 'working' || state === 'blocked';
}
