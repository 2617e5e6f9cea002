import type { VNode } from 'preact';
import type { LiveAgent } from '../../messages.js';
import { Menu, PageHead, StateBadge, toneOf } from '../parts/bits.js';
import { isInTurn } from '../state/fleet.js';
import { linkTo, type Tab, TABS } from '../state/route.js';
import { useAbilities } from '../state/session.js';
import { interrupt, remove, start, stop } from './actions.js';
import { Changes } from './changes.js';
import { Conversation } from './conversation.js';
import { Log } from './log.js';
import { Terminal } from './terminal.js';
import { Usage } from './usage.js';

const VIEWS = { conversation: Conversation, changes: Changes, terminal: Terminal, log: Log, usage: Usage };

function tabsOf({ tasks, worktree, node, runsCodingAgent }: LiveAgent): Tab[] {
  const hasTerminal = tasks.some((task) => task.hasTerminal);
  const applies = {
    conversation: hasTerminal,
    // Only its node knows whether it has a worktree.
    changes: worktree !== null || node !== null,
    terminal: hasTerminal,
    log: tasks.some((task) => !task.hasTerminal),
    usage: runsCodingAgent,
  };
  return TABS.filter((tab) => applies[tab]);
}

export function Agent({ agent, tab: wanted }: { agent: LiveAgent; tab: Tab | undefined }): VNode {
  const { id, name, note, asked, request } = agent;
  const tabs = tabsOf(agent);
  const tab = tabs.find((one) => one === wanted) ?? tabs[0];
  const View = tab && VIEWS[tab];
  return (
    <>
      <div class="head">
        <PageHead title={name}>
          <StateBadge agent={agent} />
          <Actions agent={agent} />
        </PageHead>
        {asked && <p class="asked">{asked}</p>}
        <nav class="tabs" aria-label="Views">
          {tabs.map((one) => (
            <a key={one} href={linkTo(id, one)} aria-current={one === tab ? 'page' : undefined}>
              {one}
            </a>
          ))}
        </nav>
      </div>
      {request && tab === 'changes' && (
        <a class="strip waits" href={linkTo(id, 'conversation')}>
          It waits for your answer
        </a>
      )}
      {!request && note && agent.state !== 'working' && agent.state !== 'done' && (
        <p class={`strip ${toneOf(agent)}`} tabIndex={0}>
          {note}
        </p>
      )}
      {View && <View agent={agent} />}
    </>
  );
}

function Actions({ agent }: { agent: LiveAgent }): VNode | null {
  const { offers, isReadOnly, isLive } = useAbilities();
  if (isReadOnly) return null;
  const { desiredState, state } = agent;
  const isDown = desiredState !== 'running' || ['stopped', 'parked', 'down', 'held'].includes(state);
  const actions = [
    isInTurn(agent) && { label: 'Interrupt', run: () => interrupt(agent) },
    desiredState !== null && isDown && { label: 'Start', run: () => start(agent, offers('start')) },
    desiredState === 'running' && { label: 'Stop', run: () => stop(agent, offers('stop')) },
    offers('rm') && { label: 'Remove', run: () => remove(agent) },
  ].filter((action) => action !== false);
  return (
    <Menu label={`Actions for ${agent.name}`}>
      {actions.map(({ label, run }) => (
        <button key={label} class="plain" disabled={!isLive} onClick={() => void run()}>
          {label}
        </button>
      ))}
    </Menu>
  );
}
