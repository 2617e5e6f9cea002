import { expect, test } from 'vitest';
import { serversOfLaunch } from '../../src/adapters/servers.js';

const ENVIRONMENT = new Map([
  ['FLAGS', '-m big --remote ws://far'],
  ['AGENT', 'opencode'],
]);
const callsOf = (written, adapter) =>
  serversOfLaunch(typeof written === 'string' ? ['/bin/sh', '-c', written] : written, ENVIRONMENT, adapter);

test.each([
  [['codex', '--remote', 'ws://far'], 'codex --remote', ['codex', '--', '--remote']],
  [['codex', '--remote=unix:///run/x'], 'codex --remote', ['codex', '--remote=unix://']],
  [['codex', 'exec', '--cloud', 'job'], 'codex --cloud', ['codex', 'exec', '--cloud', '--help']],
  [['claude', '--cloud', 'job'], 'claude --cloud', ['claude', '--remote-control', 'job']],
  [['claude', '--environment=pool'], 'claude --environment', ['claude', 'explain codex --remote']],
  [['claude', 'ultrareview'], 'claude ultrareview', ['claude', '--teleport']],
  [['opencode', 'attach', 'http://far'], 'opencode attach', ['opencode', 'serve']],
  [['opencode', 'run', '--attach', 'http://far'], 'opencode --attach', ['opencode', 'run', 'job']],
  [['copilot', '--connect=id'], 'copilot --connect', ['copilot', '--resume=id']],
  [['gemini', '-s'], 'gemini -s', ['codex', '-s', 'read-only']],
  [['gemini', '--sandbox'], 'gemini --sandbox', ['gemini', '--sandbox=false']],
  ['GEMINI_SANDBOX=docker gemini', 'gemini --sandbox', 'GEMINI_SANDBOX=false gemini'],
  ['export GEMINI_SANDBOX=1; gemini', 'gemini --sandbox', 'export OTHER=1; gemini'],
  [['npx', '-y', 'opencode-ai@1', 'attach', 'u'], 'opencode attach', ['npx', '-y', 'other@1', 'attach', 'u']],
  [['npx', '@google/gemini-cli', '--sandbox'], 'gemini --sandbox', ['npx', '@google/gemini-cli']],
  [['sudo', '-u', 'codex', 'codex', '--cloud'], 'codex --cloud', ['sudo', '-u', 'codex', 'codex']],
  [['sudo', '-u', 'claude', 'opencode', 'attach'], 'opencode attach', ['sudo', '-u', 'claude', 'opencode']],
  [['bash', '-lc', 'cd x && codex --cloud'], 'codex --cloud', ['bash', '-lc', 'cd x && codex']],
  ['codex --remote ws://far; claude', 'codex --remote', 'codex; git fetch --remote'],
  ['codex $FLAGS', 'codex --remote', 'codex "$FLAGS"'],
  ['"$AGENT" attach url', 'opencode attach', '"$UNSET" attach url'],
  ['F=--cloud; exec codex $F', 'codex --cloud', 'F=--search; exec codex $F'],
  ['out=$(codex cloud exec job)', 'codex cloud', "out='$(codex cloud exec job)'"],
  ['env codex --cloud', 'codex --cloud', 'echo codex --cloud'],
  [['ssh', '-t', 'far', 'cd x && claude'], 'claude through ssh', ['ssh', 'claude']],
  [['codex', '-m', 'big', 'cloud'], 'codex cloud', ['codex', '--profile', 'cloud']],
  [['claude', '--verbose', 'ultrareview'], 'claude ultrareview', ['claude', '--name', 'ultrareview']],
  [['claude', '--worktree', 'x', '--tmux'], 'claude --tmux', ['claude', '--worktree', 'x']],
  [['tmux', 'new', '-s', 'a', 'claude'], 'claude through tmux', ['tmux', 'new', '-As', 'claude']],
  [['docker', 'run', 'image', 'codex'], 'codex through docker', ['docker', 'logs', '-f', 'codex']],
])('%j runs %s, and %j stays here', (written, call, twin) => {
  expect([callsOf(written), callsOf(twin)]).toEqual([[call], []]);
});

test.each([[['./wrap', '--remote', 'ws://far']], ['cd x && ./wrap $FLAGS']])(
  'the wrapper %j counts once its adapter is known',
  (written) => expect([callsOf(written, 'codex'), callsOf(written)]).toEqual([['codex --remote'], []]),
);
