import { expect, test } from 'vitest';
import { isolated, recognise } from '../../src/adapters/recognise.js';

/** How the program is started, and where its work may run even so. */
function outcomeOf(written, adapter = null) {
  const call = recognise(typeof written === 'string' ? { command: written } : { argv: written }, adapter);
  if (!call) return 'no agent';
  const { flags } = call.adapter.isolation({ args: call.args, environment: new Map() });
  const argv = call.withArguments(call.isAdapted ? flags : []);
  const where = call.adapter.worksElsewhere(isolated(call, new Map()));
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
  [['npx', '-y', '@openai/codex@latest'], null, 'npx -y @openai/codex@latest => daemon'],
  [['npx', '-y', '@openai/codex@latest', 'hi'], 'codex', 'npx -y @openai/codex@latest --no-daemon hi'],
  [['./wrap', '--name', 'codex'], 'codex', './wrap --name codex --no-daemon'],
  [['bash', '-lc', 'cd x && codex hi'], null, 'bash -lc cd x && codex hi => daemon'],
  [['bash', '-lc', 'cd x && codex hi'], 'codex', 'bash -lc cd x && codex --no-daemon hi'],
  [['tail', '-f', '/var/log/codex'], null, 'no agent'],
  [
    'A="b c" exec "codex" "$(cat boot.md)" 2> err # note',
    null,
    'A="b c" exec "codex" --no-daemon "$(cat boot.md)" 2> err # note',
  ],
  ['codex \\\n  -m x', null, 'codex --no-daemon \\\n  -m x'],
  ['cd x && codex; echo over', null, 'cd x && codex; echo over => daemon'],
  ['cd x && codex; echo over', 'codex', 'cd x && codex --no-daemon; echo over'],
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
  expect(adapter.canResume(args)).toBe(expected);
});

test('asking for help runs no other part of a command', () => {
  expect(recognise({ command: 'git pull && A=b codex task > out' }, 'codex').helpArgv[2]).toBe(
    'A=b codex --help',
  );
});
