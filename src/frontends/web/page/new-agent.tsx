import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Projects } from '../messages.js';
import { Empty, Loading, PageHead, Problem } from './parts/bits.js';
import { tell } from './parts/notices.js';
import { act, type AnswerOf, useReading } from './state/calls.js';
import { request } from './state/http.js';
import { linkTo, route } from './state/route.js';
import { useSending } from './state/sending.js';
import { useAbilities } from './state/session.js';
import { keptText, Store, useStore } from './state/store.js';

const NAME_WORDS = 4;
/** In the place of messages that speak of flags and commands. */
const REFUSALS: Record<string, string> = {
  denied:
    "The project's .tenure.kdl can run commands, and is not approved as it is now. Read it, and run tenure trust in that checkout.",
  'already-exists': 'An agent, a branch or a folder has that name already. Choose another.',
};

/** As in `fix-the-login-test`. */
function nameFor(task: string): string {
  return (
    task
      .toLowerCase()
      .normalize('NFD')
      .replace(/\p{M}/gu, '')
      .match(/[a-z0-9]+/g) ?? []
  )
    .slice(0, NAME_WORDS)
    .join('-')
    .slice(0, 32);
}

function useField(name: string): { store: Store<string>; value: string; onInput: (event: Event) => void } {
  const store = keptText(`new ${name}`);
  return {
    store,
    value: useStore(store),
    onInput: ({ target }) => store.set((target as HTMLInputElement).value),
  };
}

export function NewAgent(): VNode {
  const { value, problem, again } = useReading((signal) => request<Projects>('projects', { signal }), []);
  return (
    <>
      <div class="head">
        <PageHead title="New agent" />
      </div>
      <div class="scroll">
        <div class="column stack">
          {problem && <Problem message={problem.message} again={again} />}
          {!value && !problem && <Loading what="the projects" />}
          {value && value.errors.length > 0 && (
            <Problem message={`A project may be missing. ${value.errors.join(' ')}`} />
          )}
          {value?.projects.length === 0 && (
            <Empty title="No project to work in">
              <p>Run tenure serve in a git checkout, or start the first agent there with tenure new.</p>
            </Empty>
          )}
          {value && value.projects.length > 0 && <Form {...value} />}
        </div>
      </div>
    </>
  );
}

function Form({ projects, programs }: Projects): VNode {
  const [task, name, projectId, runs] = [
    useField('task'),
    useField('name'),
    useField('project'),
    useField('runs'),
  ];
  const [refusal, setRefusal] = useState('');
  const { isLive } = useAbilities();
  const project = projects.find(({ id }) => id === projectId.value) ?? projects[0];
  const ways = [
    ...(project?.namesProgram ? [{ label: "The project's default", options: {} }] : []),
    ...(project?.templates ?? []).map((template) => ({
      label: `The template ${template}`,
      options: { template },
    })),
    ...programs.map((program) => ({ label: program, options: { argv: [program] } })),
  ];
  const way = ways.find(({ label }) => label === runs.value) ?? ways[0];

  const { isSending, send } = useSending<AnswerOf<'new'>>('new', (result) => {
    if (result.status === 'error') return setRefusal(REFUSALS[result.code] ?? result.message);
    for (const { store } of [task, name]) store.set('');
    for (const note of result.notes) tell(`${result.busId}: ${note}`, 'busy');
    if (route.value.page === 'new') location.hash = linkTo(result.busId);
  });
  const submit = (event: Event): void => {
    event.preventDefault();
    setRefusal('');
    const options = {
      name: name.value.trim() || nameFor(task.value),
      task: task.value.trim() || undefined,
      ...way?.options,
    };
    send((key) => act('new', options, { key, query: `?project=${project?.id}` }));
  };

  return (
    <form class="stack" onSubmit={submit}>
      <label>
        Task
        <textarea
          rows={5}
          placeholder="What should it do?"
          readOnly={isSending}
          value={task.value}
          onInput={task.onInput}
        />
      </label>
      <label>
        Name
        <input
          required={nameFor(task.value) === ''}
          placeholder={nameFor(task.value) || 'Also that of its branch'}
          autocapitalize="none"
          spellcheck={false}
          readOnly={isSending}
          value={name.value}
          onInput={name.onInput}
        />
      </label>
      <label>
        Project
        <select value={project?.id} onInput={projectId.onInput}>
          {projects.map(({ id, path }) => (
            <option key={id} value={id}>
              {path.replace(/(.*)\/(.*)/, '$2 ($1)')}
            </option>
          ))}
        </select>
      </label>
      {way ? (
        <label>
          Runs
          <select value={way.label} onInput={runs.onInput}>
            {ways.map(({ label }) => (
              <option key={label}>{label}</option>
            ))}
          </select>
        </label>
      ) : (
        <Problem message="No coding agent is on the server's PATH, and the project names none." />
      )}
      {project?.problem && <Problem message={project.problem} />}
      {refusal && <Problem message={refusal} />}
      <button class="primary" disabled={!isLive || isSending || !way}>
        {isSending ? 'Starting…' : 'Start agent'}
      </button>
    </form>
  );
}
