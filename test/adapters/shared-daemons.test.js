import { expect, test } from 'vitest';
import { until } from '../support/processes.js';
import { sandbox } from '../support/sandbox.js';

/** Launches a program of this name, and gives the arguments and the variable that it was started with. */
async function startOf(program, help, ...words) {
  const box = sandbox();
  const script = `[ "$1" = --help ] && exec echo '${help}'; echo "$*|$CLAUDE_CODE_DISABLE_AGENT_VIEW" > started`;
  box.write(`bin/${program}`, `#!/bin/sh\n${script}\n`, 0o755);
  box.declare('pine', `argv ${[program, ...words].map((word) => JSON.stringify(word)).join(' ')}`);
  await box.upOnce();
  return (await until(() => box.read(box.seat('pine', 'started')))).trim();
}

test('codex is told once to use no daemon, if its release knows that flag', async () => {
  expect(await startOf('codex', '  --no-daemon', '-m', 'x')).toBe('--no-daemon -m x|');
  expect(await startOf('codex', '  --no-daemon', '-m', 'x', '--no-daemon')).toBe('-m x --no-daemon|');
  expect(await startOf('codex', '  --model', '-m', 'x')).toBe('-m x|');
});

test('claude cannot move its session to a daemon', async () => {
  expect(await startOf('claude', '', '--model', 'x')).toBe('--model x|1');
});
