import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId, useRef } from 'preact/hooks';
import type { ChangeSize } from '../../../../operations/work/compare.js';
import type { LiveAgent } from '../../messages.js';
import { connection } from '../state/fleet.js';
import { FLEET_LINK } from '../state/route.js';
import { useStore } from '../state/store.js';
import { Icon } from './icon.js';
import { plural } from './words.js';

export function toneOf({ state, needsPerson }: LiveAgent): string {
  if (needsPerson) return state === 'blocked' ? 'waits' : 'fault';
  if (state === 'done') return 'good';
  return ['working', 'running', 'starting', 'setting-up'].includes(state) ? 'busy' : 'quiet';
}

export function StateBadge({ agent }: { agent: LiveAgent }): VNode {
  return <span class={`badge ${toneOf(agent)}`}>{agent.state}</span>;
}

export function LineCounts({ added, removed }: Omit<ChangeSize, 'files'>): VNode {
  return (
    <span class="counts">
      <span class="added">+{added}</span> <span class="removed">−{removed}</span>
    </span>
  );
}

export function SizeOfChange({ size }: { size: ChangeSize }): VNode {
  return (
    <span>
      {plural(size.files, 'file')} <LineCounts {...size} />
    </span>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <p class="empty-title">{title}</p>
      {children}
    </div>
  );
}

export function Loading({ what }: { what: string }): VNode {
  const isLost = useStore(connection).state === 'lost';
  return (
    <p class="empty" role="status">
      {isLost ? `Without a connection, ${what} cannot be loaded.` : `Loading ${what}…`}
    </p>
  );
}

export function Problem({ message, again }: { message: string; again?: () => void }): VNode {
  return (
    <div class="callout fault" role="alert">
      <p>{message}</p>
      {again && <button onClick={again}>Try again</button>}
    </div>
  );
}

/** The head of what a link has opened. It takes the focus, so that a keyboard and a screen reader go on from there. */
export function PageHead({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    if (!heading.current?.closest('main')?.contains(document.activeElement)) heading.current?.focus();
  }, []);
  return (
    <div class="bar">
      <a class="button plain square back" href={FLEET_LINK} aria-label="All agents">
        <Icon name="back" />
      </a>
      <h1 ref={heading} tabIndex={-1}>
        {title}
      </h1>
      {children}
    </div>
  );
}

export function Menu({ label, children }: { label: string; children: ComponentChildren }): VNode {
  const id = useId();
  return (
    <>
      <button class="plain square" popovertarget={id} aria-label={label}>
        <Icon name="more" />
      </button>
      <div class="menu" id={id} popover="auto" onClick={({ currentTarget }) => currentTarget.hidePopover()}>
        {children}
      </div>
    </>
  );
}
