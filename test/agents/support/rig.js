import fs from 'node:fs';
import { networkInterfaces } from 'node:os';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { until } from '../../support/processes.js';
import { sandbox } from '../../support/sandbox.js';
import { startModelServer } from './model-server.js';

export const PROGRAMS = ['claude', 'codex'];
/** `npm run test:agents` sets this to the folder of the real programs. Without it, the stand-in plays them. */
export const REAL = process.env.REAL_AGENTS;

const STAND_IN = fileURLToPath(new URL('stand-in.cjs', import.meta.url));
const KEY = 'sk-ant-dummy-00000000000000000000';

/** Flags under which ASK needs approval. RUN gets it from the settings or the sandbox. */
export const flagsOf = (program) => (program === 'claude' ? ['--permission-mode', 'manual'] : []);

async function useRealPrograms(box, ownReply) {
  const addresses = Object.values(networkInterfaces()).flat();
  expect(
    addresses.filter(({ internal }) => !internal),
    'the real programs run only with nothing but loopback',
  ).toEqual([]);
  const server = await startModelServer(
    (prompt) => fs.appendFileSync(box.path('home/prompts.jsonl'), `${JSON.stringify(prompt.trim())}\n`),
    undefined,
    ownReply,
  );
  onTestFinished(server.close);
  box.spent = server.spent;
  for (const program of PROGRAMS) fs.symlinkSync(`${REAL}/${program}`, box.path('bin', program));
  const { env, files } = settingsFor(server, box.path('home'));
  Object.assign(box.env, env);
  for (const [path, text] of Object.entries(files)) box.write(`home/${path}`, text);
}

/** The variables, and the files of a home, with which both programs are logged in to the mock server. */
export function settingsFor(server, scratchFolder) {
  const env = {
    ANTHROPIC_BASE_URL: server.url,
    ANTHROPIC_API_KEY: KEY,
    OPENAI_API_KEY: 'dummy',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_TMPDIR: scratchFolder,
    DISABLE_AUTOUPDATER: '1',
  };
  const files = {
    '.claude.json': JSON.stringify({
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [KEY.slice(-20)] },
    }),
    '.claude/settings.json': JSON.stringify({ permissions: { allow: ['Bash(sh *)'] } }),
    '.codex/config.toml': `model_provider = "pretend"
check_for_update_on_startup = false
analytics.enabled = false
# Its sandbox puts an empty .git into each folder that it may write, and a kill leaves that there.
sandbox_workspace_write = { exclude_slash_tmp = true, exclude_tmpdir_env_var = true }
features = { daemon_updates = false, plugins = false, remote_plugin = false, apps = false }
model_providers.pretend = { name = "pretend", base_url = "${server.url}/v1", env_key = "OPENAI_API_KEY", wire_api = "responses" }
`,
  };
  return { env, files };
}

/** A sandbox with both programs, a scratch home, and the git checkout `repo`. */
export async function rig(program, ownReply) {
  const box = sandbox();
  if (REAL) await useRealPrograms(box, ownReply);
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
