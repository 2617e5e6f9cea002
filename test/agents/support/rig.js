import fs from 'node:fs';
import { networkInterfaces } from 'node:os';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { until } from '../../support/processes.js';
import { sandbox } from '../../support/sandbox.js';
import { SET_UPS } from '../programs/all.js';
import { startModelServer } from './model-server.js';

/** Those that the stand-in can play too. */
export const PROGRAMS = ['claude', 'codex'];
/** `npm run test:agents` sets this to the folder of the real programs. Without it, the stand-in plays them. */
export const REAL = process.env.REAL_AGENTS;

const STAND_IN = fileURLToPath(new URL('stand-in.cjs', import.meta.url));

/** Flags under which ASK needs approval, and `RUN sh …` does not. */
export const flagsOf = (program) => SET_UPS[program].flags;

async function useRealPrograms(box, programs, ownReply, { atEnd = onTestFinished, choreUsage }) {
  const addresses = Object.values(networkInterfaces()).flat();
  expect(
    addresses.filter(({ internal }) => !internal),
    'the real programs run only with nothing but loopback',
  ).toEqual([]);
  const server = await startModelServer(
    (prompt) => fs.appendFileSync(box.path('home/prompts.jsonl'), `${JSON.stringify(prompt.trim())}\n`),
    undefined,
    ownReply,
    choreUsage,
  );
  atEnd(server.close);
  Object.assign(box, { spent: server.spent, requests: server.requests, modelUrl: server.url });
  for (const program of programs) fs.symlinkSync(`${REAL}/${program}`, box.path('bin', program));
  const { env, files } = settingsFor(server, box.path('home'), programs);
  Object.assign(box.env, env);
  for (const [path, text] of Object.entries(files)) box.write(`home/${path}`, text);
}

/** The variables, and the files of a home, with which these programs are logged in to the mock server. */
export function settingsFor(server, scratchFolder, programs = PROGRAMS) {
  const all = programs.map((program) => SET_UPS[program].settings(server.url, scratchFolder));
  const merged = (part) => Object.assign({}, ...all.map((settings) => settings[part]));
  return { env: merged('env'), files: merged('files') };
}

/** A sandbox with the program (both of PROGRAMS, for one of those), a scratch home, and the git checkout `repo`. */
export async function rig(program, ownReply, options = {}) {
  const box = sandbox({ atEnd: options.atEnd });
  const isAlone = program in SET_UPS && !PROGRAMS.includes(program);
  if (REAL) await useRealPrograms(box, isAlone ? [program] : PROGRAMS, ownReply, options);
  else
    for (const name of PROGRAMS)
      box.write(`bin/${name}`, `#!${process.execPath}\nrequire(${JSON.stringify(STAND_IN)});\n`, 0o755);
  box.write(
    'home/.gitconfig',
    '[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n',
  );
  box.write('repo/package.json', '{}\n');
  await box.sh('cd repo; git init -q; git add .; git commit -qm first');

  return Object.assign(box, {
    init: (name, ...flags) =>
      box.ok(['init', '--name', name, ...flags, '--', program, ...flagsOf(program)], {
        cwd: box.path('repo'),
      }),
    /** Declares an agent in `repo` by hand. */
    declareInRepo: (name, ...nodes) => box.declare(name, `workspace "${box.path('repo')}"`, ...nodes),
    /** The same, for one that runs the program with these arguments. */
    runWith: (name, args, ...nodes) =>
      box.declareInRepo(
        name,
        `argv ${[program, ...args].map((word) => JSON.stringify(word)).join(' ')}`,
        ...nodes,
      ),
    /** A dialog ignores the keys that come just after it has opened. */
    deny: (name) =>
      until(async () => {
        await box.ok(['send', name, '--key', 'escape']);
        return (await box.json(['wait', name, '--until', 'idle,done', '--timeout', '5s'])).exit === 0;
      }, 'the dialog to close'),
    async trustRepo(folder = 'repo') {
      await box.ok(['init', '--name', 'trusting', '--trust', '--', program], { cwd: box.path(folder) });
      fs.rmSync(box.seat('trusting'), { recursive: true });
    },
    prompt: (name, text, ...flags) => box.json(['prompt', name, '--stdin', ...flags], { input: text }),
    async answer(name, text) {
      const result = await box.prompt(name, text, '--wait');
      expect(result, JSON.stringify(result)).toMatchObject({
        status: 'done',
        exit: 0,
        typed: true,
        answerError: null,
      });
      return result.answer;
    },
    reach: async (name, states) =>
      (await box.ok(['wait', name, '--until', states, '--timeout', '90s'])).agents[0].activity,
    task: async (name) => (await box.ok(['agent', 'show', name])).tasks[0],
    /** tenure's own links or copies. */
    keptTranscripts: (name) =>
      fs
        .readdirSync(box.hostPath('conversations', name), { recursive: true })
        .flatMap((path) => (path.endsWith('.jsonl') ? box.hostPath('conversations', name, path) : [])),
    /** What has reached the model, in order. */
    prompts: () =>
      (box.read('home/prompts.jsonl') ?? '')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    untilPrompted: (text) => until(() => box.prompts().includes(text), `the model to get ${text}`),
  });
}

/** The same, with the agent pine made by `init` and launched. */
export async function running(program) {
  const box = await rig(program);
  await box.init('pine', '--trust');
  await box.upOnce();
  return box;
}
