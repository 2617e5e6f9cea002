import { Store } from './store.js';

export const TABS = ['conversation', 'changes', 'terminal', 'log', 'usage'] as const;
export type Tab = (typeof TABS)[number];

export type Route = { page: 'fleet' | 'new' } | { page: 'agent'; id: string; tab: Tab | undefined };

export const FLEET_LINK = '#/';
export const NEW_LINK = '#/new';

export function linkTo(id: string, tab?: Tab): string {
  return `#/agents/${encodeURIComponent(id)}${tab ? `/${tab}` : ''}`;
}

function readRoute(): Route {
  const [, id, tab] = /^#\/agents\/([^/]+)\/?(.*)/.exec(location.hash) ?? [];
  if (id === undefined) return { page: location.hash === NEW_LINK ? 'new' : 'fleet' };
  // Unlike decodeURIComponent, this takes a link that has been cut short.
  const decoded = new URLSearchParams(`id=${id}`).get('id') ?? '';
  return { page: 'agent', id: decoded, tab: TABS.find((one) => one === tab) };
}

export const route = new Store(readRoute());

addEventListener('hashchange', () => route.set(readRoute()));
