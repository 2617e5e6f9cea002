import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { escapeControls } from '../../../base/invisible.js';
import type { LiveAgent } from '../messages.js';
import { Empty, Loading, Menu, Problem, SizeOfChange, StateBadge, toneOf } from './parts/bits.js';
import { Icon } from './parts/icon.js';
import { tell } from './parts/notices.js';
import { ask } from './parts/question.js';
import { ageOf } from './parts/words.js';
import { canNotify, turnNotificationsOn, wantsNotifications } from './state/alerts.js';
import { fleet } from './state/fleet.js';
import { linkTo, NEW_LINK } from './state/route.js';
import { session, signOut, useAbilities } from './state/session.js';
import { useStore } from './state/store.js';

const FILTER_FROM = 9;
const GROUPS = ['Need you', 'Done', 'Running', 'At rest'] as const;

function groupOf({ needsPerson, state }: LiveAgent): (typeof GROUPS)[number] {
  if (needsPerson) return 'Need you';
  if (state === 'done') return 'Done';
  return ['asleep', 'stopped', 'suspended', 'retired'].includes(state) ? 'At rest' : 'Running';
}

export function FleetList({ shownId }: { shownId: string | undefined }): VNode {
  const { agents, errors = [], hasSupervisor } = useStore(fleet) ?? {};
  const { offers, isReadOnly } = useAbilities();
  const [filter, setFilter] = useState('');
  const [, tick] = useState({});
  useEffect(() => {
    const timer = setInterval(() => tick({}), 20_000);
    return () => clearInterval(timer);
  }, []);
  // On a phone the list comes back in the place of an agent, whose row is where to go on from.
  const lastShown = useRef(shownId);
  useEffect(() => {
    if (!shownId && lastShown.current)
      document.querySelector<HTMLElement>(`.agent[href="${linkTo(lastShown.current)}"]`)?.focus();
    lastShown.current = shownId;
  }, [shownId]);
  const matching = agents?.filter(({ name, asked, state }) =>
    `${name} ${asked ?? ''} ${state}`.toLowerCase().includes(filter.toLowerCase()),
  );

  return (
    <>
      <div class="bar head">
        <h1>
          tenure <small>{useStore(session)?.host ?? 'cluster'}</small>
        </h1>
        {isReadOnly && <span class="badge quiet">read-only</span>}
        {offers('new') && (
          <a class="button primary" href={NEW_LINK}>
            <Icon name="plus" /> New
          </a>
        )}
        <Settings />
      </div>
      <div class="scroll">
        <div class="column stack">
          {errors.length > 0 && (
            <Problem message={`This list may be incomplete or out of date. ${errors.join(' ')}`} />
          )}
          {!agents && <Loading what="the agents" />}
          {agents?.length === 0 && errors.length === 0 && (
            <Empty title="No agents yet">{offers('new') && <p>New gives a task to your first one.</p>}</Empty>
          )}
          {!hasSupervisor && agents?.some(({ desiredState }) => desiredState === 'running') && (
            <p class="callout waits">No supervisor runs, so an agent that ends stays down. Run tenure up.</p>
          )}
          {((agents?.length ?? 0) >= FILTER_FROM || filter) && (
            <input
              type="search"
              aria-label="Filter"
              placeholder="Filter"
              value={filter}
              onInput={({ currentTarget }) => setFilter(currentTarget.value)}
            />
          )}
          {filter && matching?.length === 0 && <Empty title="No agent matches" />}
          {GROUPS.map((title) => {
            const members = matching?.filter((agent) => groupOf(agent) === title) ?? [];
            return (
              members.length > 0 && (
                <section key={title}>
                  <h2 class="label">
                    {title} · {members.length}
                  </h2>
                  <ul class="agents">
                    {members.map((agent) => (
                      <Row key={agent.id} agent={agent} isShown={agent.id === shownId} />
                    ))}
                  </ul>
                </section>
              )
            );
          })}
        </div>
      </div>
    </>
  );
}

function Row({ agent, isShown }: { agent: LiveAgent; isShown: boolean }): VNode {
  const { id, name, asked, note, since, worktree, queue, owner, node, needsPerson } = agent;
  const age = since && ageOf(since, Date.now());
  return useMemo(
    () => (
      <li>
        <a class={`agent ${toneOf(agent)}`} href={linkTo(id)} aria-current={isShown ? 'page' : undefined}>
          <span class="row">
            <strong>{escapeControls(name)}</strong> <small>{age}</small> <StateBadge agent={agent} />
          </span>
          {asked && <span class="clamp">{asked}</span>}
          {note && (needsPerson || agent.state === 'unknown' || agent.state === 'starting') && (
            <span class="clamp need">{escapeControls(note)}</span>
          )}
          <small class="facts">
            {worktree?.size && worktree.size.files > 0 && <SizeOfChange size={worktree.size} />}
            {queue && queue.waiting > 0 && <span>{queue.waiting} queued</span>}
            {owner && <span>helper of {owner.slice(owner.indexOf('.') + 1)}</span>}
            {node && <span>on {node}</span>}
          </small>
        </a>
      </li>
    ),
    [agent, age, isShown],
  );
}

function Settings(): VNode {
  const isOn = useStore(wantsNotifications) !== '';
  async function toggle(): Promise<void> {
    if (isOn) return wantsNotifications.set('');
    if (await turnNotificationsOn())
      tell('While this page is open, it tells you when an agent needs you or is done.');
    else tell('The browser blocks notifications from this page. Allow them in its settings.', 'fault');
  }
  async function leave(): Promise<void> {
    const text = 'What you have typed and not sent is lost. To come back you need a new link.';
    if (!(await ask({ title: 'Sign out?', text, choices: [{ label: 'Sign out', isDangerous: true }] })))
      return;
    const problem = await signOut();
    if (problem) tell(`You are still signed in. ${problem}`, 'fault');
  }
  return (
    <Menu label="Settings">
      {canNotify && (
        <button class="plain" onClick={() => void toggle()}>
          Turn notifications {isOn ? 'off' : 'on'}
        </button>
      )}
      <button class="plain" onClick={() => void leave()}>
        Sign out
      </button>
    </Menu>
  );
}
