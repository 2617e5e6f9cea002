import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { escapeInText } from '../../../../base/invisible.js';
import type { TranscriptEntry } from '../../../../operations/turns/transcript.js';
import type { LiveAgent } from '../../messages.js';
import { Empty, Loading, Problem } from '../parts/bits.js';
import { Markdown } from '../parts/markdown.js';
import { plural } from '../parts/words.js';
import { linkTo } from '../state/route.js';
import { useAbilities } from '../state/session.js';
import { Stream } from '../state/stream.js';
import { Composer } from './composer.js';
import { Queue } from './queue.js';
import { RequestArea } from './request.js';
import { useScrolling } from './scrolling.js';
import { ToolCall } from './tool-call.js';

const PAGE_ENTRIES = 100;
// More than this is slow to lay out, and is shown as it was written, folded.
const LONGEST_PROSE = 50_000;
const SUMMARY_CHARACTERS = 200;
const SPEAKERS = { user: 'Prompt', assistant: 'Agent', tool: 'Tool', note: 'Note', error: 'Error' };

interface Transcript {
  entries: TranscriptEntry[];
  earlier: number;
}

function useTranscript(
  agent: LiveAgent,
  last: number,
): { transcript?: Transcript | undefined; problem: string } {
  const [transcript, setTranscript] = useState<Transcript>();
  const [problem, setProblem] = useState('');
  const { isLive } = useAbilities();
  useEffect(() => {
    if (!isLive || !agent.runsCodingAgent) return undefined;
    let hasEnded = false;
    const stream = new Stream(
      'transcript',
      { id: agent.id, last },
      {
        message(message) {
          if (message.type === 'transcript') {
            setTranscript(message);
            setProblem('');
          }
          if (message.type === 'entry')
            setTranscript((old) => old && { ...old, entries: [...old.entries, message.entry] });
          if (message.type !== 'end' || !message.failure || message.failure.code === 'aborted') return;
          hasEnded = true;
          setProblem(message.failure.message);
        },
        lost: () => !hasEnded,
      },
    );
    return () => stream.close();
    // What could not be read may be there once the agent has moved on.
  }, [last, isLive, agent.runsCodingAgent, problem && agent.since]);
  return { transcript, problem };
}

function Entry({ entry }: { entry: TranscriptEntry }): VNode {
  return useMemo(() => {
    const { role } = entry;
    const text = escapeInText(entry.text);
    return (
      <div class={`entry ${role}`}>
        <span class="unseen">{SPEAKERS[role]}: </span>
        {role === 'tool' ? (
          <ToolCall text={entry.text} />
        ) : text.length > LONGEST_PROSE ? (
          <details>
            <summary>{text.slice(0, SUMMARY_CHARACTERS)}…</summary>
            <pre>{text}</pre>
          </details>
        ) : role === 'assistant' ? (
          <Markdown text={text} />
        ) : (
          <p class="lines">{text}</p>
        )}
      </div>
    );
  }, [entry]);
}

export function Conversation({ agent }: { agent: LiveAgent }): VNode {
  const [last, setLast] = useState(PAGE_ENTRIES);
  const { transcript, problem } = useTranscript(agent, last);
  const { isReadOnly } = useAbilities();
  const { box, isAway, follow, keepPlace } = useScrolling();
  const { entries = [], earlier = 0 } = transcript ?? {};
  const terminal = <a href={linkTo(agent.id, 'terminal')}>terminal</a>;
  return (
    <>
      <div class="scroll" ref={box} tabIndex={0} role="region" aria-label="Conversation">
        <div class="column stack">
          {earlier > 0 && (
            <button onClick={() => (keepPlace(), setLast(entries.length + 5 * PAGE_ENTRIES))}>
              Show earlier ({plural(earlier, 'message')})
            </button>
          )}
          {transcript && (
            <div class="stack" role="log">
              {entries.map((entry, index) => (
                <Entry key={earlier + index} entry={entry} />
              ))}
            </div>
          )}
          {!agent.runsCodingAgent ? (
            <Empty title="No conversation">
              <p>Its program is no coding agent that tenure knows. The {terminal} shows what it says.</p>
            </Empty>
          ) : problem ? (
            <Problem message={`The conversation cannot be read. ${problem}`} />
          ) : !transcript ? (
            <Loading what="the conversation" />
          ) : (
            entries.length === 0 && !agent.request && <Empty title="Nothing has been said yet" />
          )}
          {agent.state === 'working' && <p class="working">Working…</p>}
          {agent.state === 'blocked' && !agent.request && <p class="hint">To go on, use its {terminal}.</p>}
          <RequestArea agent={agent} />
          <Queue agent={agent} />
        </div>
      </div>
      {isAway && agent.request && (
        <button class="strip waits" onClick={follow}>
          Go to its request
        </button>
      )}
      {!isReadOnly && <Composer agent={agent} onSent={follow} />}
    </>
  );
}
