import { expect, test } from 'vitest';
import { runsOneShotCall } from '../../src/adapters/one-shot.js';
import { isolated, recognise } from '../../src/adapters/recognise.js';
import { serversOfLaunch } from '../../src/adapters/servers.js';

/** How the program is started, and where its work may run even so. */
function outcomeOf(written, adapter = null) {
  const call = recognise(typeof written === 'string' ? { command: written } : { argv: written }, adapter);
  if (!call) return 'no agent';
  const { flags } = call.adapter.isolation({ args: call.args, environment: new Map() });
  const argv = call.withArguments(call.isAdapted ? flags : []);
  const isRemote = serversOfLaunch(argv, new Map()).length > 0;
  const where = call.adapter.usesDaemon(isolated(call, new Map())) ? 'daemon' : isRemote && 'remote';
  return `${typeof written === 'string' ? argv[2] : argv.join(' ')}${where ? ` => ${where}` : ''}`;
}

test.each([
  [['codex'], null, 'codex --no-daemon'],
  [['/opt/bin/codex', '-m', 'exec', 'fix it'], null, '/opt/bin/codex --no-daemon -m exec fix it'],
  [['codex', 'resume', '--last'], null, 'codex --no-daemon resume --last'],
  [['codex', 'resume', '--no-daemon'], null, 'codex resume --no-daemon'],
  [['codex', '--', '--no-daemon'], null, 'codex --no-daemon -- --no-daemon'],
  [['codex', '-c', 'a=b', 'exec', 'task'], null, 'codex -c a=b exec task'],
  [['codex', '--remote', 'wss://example.com'], null, 'codex --remote wss://example.com => remote'],
  [['codex', '--remote=unix://'], null, 'codex --remote=unix:// => daemon'],
  [['codex'], 'none', 'codex => daemon'],
  [['codex', '--no-daemon'], 'none', 'codex --no-daemon'],
  [['npx', '-y', '@openai/codex@latest'], null, 'npx -y @openai/codex@latest --no-daemon'],
  [['env', 'A=b', 'codex', 'hi'], null, 'env A=b codex --no-daemon hi'],
  [['npm', 'install', '@openai/codex'], null, 'npm install @openai/codex => daemon'],
  [['flock', 'file', 'codex'], null, 'flock file codex => daemon'],
  ['if test -e x; then codex; fi', null, 'if test -e x; then codex --no-daemon; fi'],
  ['if test -e x; then echo codex; fi', null, 'no agent'],
  [['npx', '-y', '@openai/codex@latest', 'hi'], 'codex', 'npx -y @openai/codex@latest --no-daemon hi'],
  [['./wrap', '--name', 'codex'], 'codex', './wrap --name codex --no-daemon'],
  [['bash', '-lc', 'cd x && codex hi'], 'none', 'bash -lc cd x && codex hi => daemon'],
  [['bash', '-lc', 'cd x && codex hi'], null, 'bash -lc cd x && codex --no-daemon hi'],
  [['tail', '-f', '/var/log/codex'], null, 'no agent'],
  [
    'A="b c" exec "codex" "$(cat boot.md)" 2> err # note',
    null,
    'A="b c" exec "codex" --no-daemon "$(cat boot.md)" 2> err # note',
  ],
  ['codex \\\n  -m x', null, 'codex --no-daemon \\\n  -m x'],
  ['cd x && codex; echo over', 'none', 'cd x && codex; echo over => daemon'],
  ['cd x && codex; echo over', null, 'cd x && codex --no-daemon; echo over'],
  ['cd x && ./wrap one # note', 'codex', 'cd x && ./wrap one --no-daemon # note'],
  ["echo 'codex; claude' > codex", null, 'no agent'],
  ['claude --model x', null, 'claude --model x'],
  ['CLAUDE_CODE_DISABLE_AGENT_VIEW=0 claude', null, 'CLAUDE_CODE_DISABLE_AGENT_VIEW=0 claude => daemon'],
  [['claude', '--bg', 'task'], null, 'claude --bg task => daemon'],
  [['claude'], 'none', 'claude => daemon'],
  [['claude', '-p', 'task'], 'none', 'claude -p task'],
])('%j with the adapter %s', (written, adapter, expected) =>
  expect(outcomeOf(written, adapter)).toBe(expected),
);

test.each([
  [['claude', 'a first prompt'], true],
  [['claude', '--continue'], false],
  [['claude', '--resume=abc'], false],
  [['claude', '-p', 'task'], false],
  [['claude', 'mcp', 'serve'], false],
  [['codex', '-m', 'resume'], true],
  [['codex', 'resume', '--last'], false],
  [['codex', 'exec', 'task'], false],
])('whether tenure may choose the conversation of %j', (argv, expected) => {
  const { adapter, args } = recognise({ argv }, null);
  expect(adapter.arguments.canResume(args)).toBe(expected);
});

test('asking for help runs no other part of a command', () => {
  expect(recognise({ command: 'git pull && A=b codex task > out' }, 'codex').helpArgv[2]).toBe(
    'A=b codex --help',
  );
});

test.each([
  ["until test -e ready; do sleep 1; done; codex exec 'job'", "while true; do codex exec 'job'; done"],
  ['while read -r job; do claude -p "$job"; done < jobs', 'while sleep 60; do claude -p job; done'],
  ['until claude -p job; do sleep 1; done', 'while :; do for n in 1 2; do :; done; claude -p job; done'],
  ["flock lock codex exec 'job'", 'flock lock codex'],
  ["if codex exec 'job'; then touch ok; fi", 'if codex --version; then ./server; fi'],
  ["out=$(codex exec 'job'); echo $out > report", "echo '$(codex exec job)'; ./server"],
  ['claude -p job && git push', 'claude --version && exec sleep 600'],
  ['npm i -g @anthropic-ai/claude-code && claude -p job', 'claude -p prepare && claude'],
  ['HOW=-p; claude $HOW job', 'MODE=; claude $MODE job'],
  ['claude $MODE job', 'claude "$OTHER" job'],
  [
    ['bash', '-lc', 'cd x && claude -p job'],
    ['bash', '-lc', 'while :; do claude -p job; done'],
  ],
  [
    ['claude', 'update'],
    ['ssh', 'claude', '-p', '22'],
  ],
])('%j runs once, and %j is a service', (job, service) => {
  const runsOnce = (written) =>
    runsOneShotCall({
      program: typeof written === 'string' ? { command: written } : { argv: written },
      adapter: null,
      env: [['MODE', '-p']],
    });
  expect([runsOnce(job), runsOnce(service)]).toEqual([true, false]);
});
