import type { LiveAgent } from '../../messages.js';
import { fleet } from './fleet.js';
import { linkTo, route } from './route.js';
import { keptText, Store } from './store.js';

export const canNotify = 'Notification' in window && 'serviceWorker' in navigator;
/** Empty unless the user has asked for notifications. */
export const wantsNotifications = keptText('notify');
/** For a screen reader. */
export const announcement = new Store('');

/** Another value for each time that it has something to tell. */
function occasionOf({ state, needsPerson, request, since }: LiveAgent): string | undefined {
  return needsPerson || state === 'done' ? `${state} ${request?.dialog.id ?? since}` : undefined;
}

/** False if the browser refuses. */
export async function turnNotificationsOn(): Promise<boolean> {
  if ((await Notification.requestPermission()) !== 'granted') return false;
  await navigator.serviceWorker.register('/notifications.js');
  wantsNotifications.set('yes');
  return true;
}

/** Keeps the count in the title, and tells of each agent that comes to need a person or ends a turn. */
export function raiseAlerts(): void {
  let known: Map<string, string | undefined> | undefined;
  const retitle = (): void => {
    const agents = fleet.value?.agents ?? [];
    const count = agents.filter(({ needsPerson }) => needsPerson).length;
    const shown = agents.find(isShown);
    document.title = `${count > 0 ? `(${count}) ` : ''}${shown ? `${shown.name} · ` : ''}tenure`;
  };
  route.listen(retitle);
  fleet.listen(() => {
    retitle();
    const agents = fleet.value?.agents;
    for (const agent of (known && agents) ?? [])
      if (occasionOf(agent) !== known?.get(agent.id)) void alertOf(agent);
    known = agents && new Map(agents.map((agent) => [agent.id, occasionOf(agent)]));
  });
  if (canNotify) navigator.serviceWorker.onmessage = ({ data }) => void (location.hash = String(data));
}

function isShown({ id }: LiveAgent): boolean {
  return route.value.page === 'agent' && route.value.id === id;
}

async function alertOf(agent: LiveAgent): Promise<void> {
  const { id, name, needsPerson, note, asked } = agent;
  const title = occasionOf(agent) && `${name} ${needsPerson ? 'needs you' : 'is done'}`;
  if (title) announcement.set(`${title}. ${note}`);
  if (!canNotify || !wantsNotifications.value || Notification.permission !== 'granted') return;
  const worker = await navigator.serviceWorker.ready;
  // One that has been dealt with goes, and one that only replaced another would make no sound.
  for (const earlier of await worker.getNotifications({ tag: id })) earlier.close();
  if (title && !(isShown(agent) && document.hasFocus()))
    await worker.showNotification(title, {
      body: note || asked || '',
      tag: id,
      data: linkTo(id),
      icon: '/icon.svg',
    });
}
