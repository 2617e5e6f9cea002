import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { Agent } from './agent/agent.js';
import { FleetList } from './fleet-list.js';
import { NewAgent } from './new-agent.js';
import { Empty, Loading, PageHead } from './parts/bits.js';
import { Notices } from './parts/notices.js';
import { Questions } from './parts/question.js';
import { fleet, followFleet } from './state/fleet.js';
import { type Route, route } from './state/route.js';
import { readSession, useAbilities } from './state/session.js';
import { useStore } from './state/store.js';

/** A phone shows the list or what was opened from it, and a desktop both. */
export function App(): VNode {
  const now = useStore(route);
  const { offers } = useAbilities();
  // It may have been signed out, or the server may have come back with other settings.
  useEffect(() => followFleet({ onLost: () => void readSession(), onBack: () => void readSession() }), []);
  const list = <FleetList shownId={now.page === 'agent' ? now.id : undefined} />;
  const detail =
    now.page === 'agent' ? (
      <AgentById key={now.id} {...now} />
    ) : (
      now.page === 'new' && offers('new') && <NewAgent />
    );
  return (
    <>
      <Notices />
      <div class={`panes ${detail ? 'has-detail' : ''}`}>
        <div class="list pane" role={detail ? 'navigation' : 'main'} aria-label="Agents">
          {list}
        </div>
        {detail ? (
          <main class="detail pane">{detail}</main>
        ) : (
          <aside class="detail pane">
            <Empty title="Choose an agent" />
          </aside>
        )}
      </div>
      <Questions />
    </>
  );
}

function AgentById({ id, tab }: Extract<Route, { page: 'agent' }>): VNode {
  const known = useStore(fleet);
  const agent = known?.agents.find((one) => one.id === id);
  if (agent) return <Agent agent={agent} tab={tab} />;
  return (
    <>
      <div class="head">
        <PageHead title={id} />
      </div>
      {!known ? (
        <Loading what="the agent" />
      ) : known.errors.length > 0 ? (
        <Empty title="It cannot be told whether this agent exists">{known.errors.join(' ')}</Empty>
      ) : (
        <Empty title="There is no such agent">It may have been removed.</Empty>
      )}
    </>
  );
}
