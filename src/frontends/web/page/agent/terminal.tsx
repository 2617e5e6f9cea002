import type { RefObject, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { escapeInText } from '../../../../base/invisible.js';
import type { LiveAgent } from '../../messages.js';
import { Empty, Loading, Problem } from '../parts/bits.js';
import { tell } from '../parts/notices.js';
import { read, useReading } from '../state/calls.js';
import { useAbilities } from '../state/session.js';
import { Stream } from '../state/stream.js';
import { TaskLog } from './log.js';
import type { Screen } from './screen.js';

type Task = LiveAgent['tasks'][number];

const KEYS = [
  ['Esc', 'Esc', '\x1b'],
  ['Tab', 'Tab', '\t'],
  ['⇧Tab', 'Shift Tab', '\x1b[Z'],
  ['←', 'Left', '\x1b[D'],
  ['↑', 'Up', '\x1b[A'],
  ['↓', 'Down', '\x1b[B'],
  ['→', 'Right', '\x1b[C'],
  ['⏎', 'Enter', '\r'],
] as const;

/** Makes a screen in the element, anew for each change of `occasions`. `use` gives the function that ends its use. */
function useScreen(
  use: (screen: Screen) => () => void,
  occasions: unknown[],
): RefObject<HTMLDivElement | null> {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    let isWanted = true;
    let close = (): void => undefined;
    import('./screen.js').then(
      ({ Screen }) => {
        if (!isWanted || !box.current) return;
        const screen = new Screen(box.current);
        const end = use(screen);
        close = () => (end(), screen.close());
      },
      () => tell('The terminal could not be loaded. Reload the page.', 'fault'),
    );
    return () => ((isWanted = false), close());
  }, occasions);
  return box;
}

export function Terminal({ agent }: { agent: LiveAgent }): VNode {
  const terminals = agent.tasks.filter(({ hasTerminal }) => hasTerminal);
  const [chosen, setChosen] = useState(agent.request?.runtimeId);
  const [isTaken, setTaken] = useState(false);
  const { isReadOnly, isLive } = useAbilities();
  const button = useRef<HTMLButtonElement>(null);
  const task = terminals.find(({ runtimeId }) => runtimeId === chosen) ?? terminals[0];
  if (!task) return <Empty title="It has no terminal" />;
  const isAsleep = agent.state === 'asleep' && task.launch === null;
  const canBeShown = isTaken || isAsleep || task.launch !== null;
  const handBack = (): void => (setTaken(false), button.current?.focus());

  return (
    <>
      <div class="toolbar row spread">
        {terminals.length > 1 && (
          <select
            aria-label="Task"
            disabled={isTaken}
            value={task.runtimeId}
            onChange={({ currentTarget }) => setChosen(currentTarget.value)}
          >
            {terminals.map(({ runtimeId }) => (
              <option key={runtimeId}>{runtimeId}</option>
            ))}
          </select>
        )}
        <p class="hint" role="status">
          {isTaken
            ? 'Your keys go to it. Ctrl-\\ hands it back.'
            : isAsleep
              ? 'Asleep. This was its last screen.'
              : canBeShown
                ? 'You are only watching.'
                : 'It is not running. This is what it printed last.'}
        </p>
        {!isReadOnly && canBeShown && (
          <button
            ref={button}
            class={isTaken ? 'primary' : ''}
            disabled={!isLive && !isTaken}
            onClick={() => setTaken(!isTaken)}
          >
            {isTaken ? 'Hand back' : isAsleep ? 'Wake and take over' : 'Take over'}
          </button>
        )}
      </div>
      {isTaken ? (
        <TakenOver task={task} onEnd={handBack} />
      ) : canBeShown ? (
        <Watched key={`${task.runtimeId} ${task.launch}`} task={task} />
      ) : (
        <div class="scroll" tabIndex={0} role="region" aria-label="Log">
          <div class="column wide">
            <TaskLog key={task.runtimeId} task={task.runtimeId} state={agent.state} />
          </div>
        </div>
      )}
    </>
  );
}

function Watched({ task: { runtimeId, launch } }: { task: Task }): VNode {
  const { value, problem, again } = useReading((signal) => read('peek', { task: runtimeId }, signal), []);
  const [silence, setSilence] = useState('');
  const { columns, rows, text = '' } = value ?? {};
  const box = useScreen(
    (screen) => {
      if (columns === undefined || rows === undefined) return () => undefined;
      screen.watch({ columns, rows });
      if (launch === null) return (screen.reset(escapeInText(text)), () => undefined);
      let isFirst = true;
      const stream = new Stream(
        'screen',
        { launch, columns, rows },
        {
          message(message) {
            if (message.type === 'problem') setSilence(`No output comes: ${message.message}.`);
            if (message.type === 'end' && message.failure) setSilence(message.failure.message);
            if (message.type !== 'output') return;
            if (isFirst) screen.reset();
            // Someone else may have resized it.
            else if (message.isRepaint) again();
            isFirst = false;
            setSilence('');
            screen.write(message.base64);
          },
          lost: () => (isFirst = true),
        },
      );
      return () => stream.close();
    },
    [columns, rows],
  );
  return (
    <>
      {(problem ?? silence) && <Problem message={problem?.message ?? silence} again={again} />}
      {!value && !problem && <Loading what="the terminal" />}
      {value && (
        <div class="screen">
          <div ref={box} />
        </div>
      )}
    </>
  );
}

/** It ends with its connection, so that no key arrives late, and nothing is resized while nobody looks. */
function TakenOver({ task: { runtimeId }, onEnd }: { task: Task; onEnd: () => void }): VNode {
  const [press, setPress] = useState<(sequence: string) => void>();
  const box = useScreen(
    (screen) => {
      let ending: string | undefined = 'The connection was lost, so the terminal was handed back.';
      let isFirst = true;
      screen.takeOver({
        keys: (base64) => stream.send({ base64 }),
        resized: (size) => stream.send({ size }),
        leave: onEnd,
      });
      const stream = new Stream(
        'terminal',
        { task: runtimeId, ...screen.size },
        {
          message(message) {
            if (message.type === 'end') ending = message.failure?.message;
            if (message.type !== 'output') return;
            // Its size may have changed while it connected, as when a phone's keyboard came up.
            if (isFirst) {
              stream.send({ size: screen.size });
              setPress(() => (keys: string) => screen.press(keys));
            }
            isFirst = false;
            screen.write(message.base64);
          },
          lost() {
            if (ending) tell(ending, 'fault');
            onEnd();
            return false;
          },
        },
      );
      return () => stream.close();
    },
    [runtimeId],
  );
  return (
    <>
      <div class="screen taken">
        <div ref={box} />
      </div>
      <div class="keys" role="group" aria-label="Keys">
        {KEYS.map(([cap, label, sequence]) => (
          // Without its default, a tap leaves the focus where it is, and so the phone's keyboard.
          <button
            key={label}
            aria-label={label}
            disabled={!press}
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => press?.(sequence)}
          >
            {cap}
          </button>
        ))}
      </div>
    </>
  );
}
