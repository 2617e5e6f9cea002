// The six shipped hooks, declared as an st2 catalog declares them. Only the real programs run hooks.
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { until } from '../support/processes.js';
import { rig } from './support/rig.js';

const HOOKS = {
  claude: {
    SessionStart: { command: '$ST_HOOKS/claude-session-start.sh', async: true, asyncRewake: true },
    PreCompact: { command: '$ST_HOOKS/claude-pre-compact.sh' },
    StopFailure: { command: '$ST_HOOKS/claude-stop-failure.sh' },
  },
  codex: {
    SessionStart: { command: '$ST_HOOKS/codex-session-start.sh', timeout: 30 },
    PreCompact: { command: '$ST_HOOKS/codex-pre-compact.sh', timeout: 30 },
    Stop: { command: '$ST_HOOKS/codex-stop.sh', timeout: 30 },
  },
};
const SETTINGS = { claude: '.claude/settings.local.json', codex: '.codex/hooks.json' };
const TRUSTS_HOOKS = '--dangerously-bypass-hook-trust';

/** Declares pine with its program's three hooks. oak is its supervisor, and does not run. */
async function hooked(program, flags, ...nodes) {
  const box = await rig(program);
  await box.trustRepo();
  const hooks = Object.fromEntries(
    Object.entries(HOOKS[program]).map(([event, hook]) => [
      event,
      [{ hooks: [{ type: 'command', ...hook }] }],
    ]),
  );
  box.declare('oak', 'command "sleep 600"');
  box.declareInRepo(
    'pine',
    `argv ${[program, ...flags].map((word) => JSON.stringify(word)).join(' ')}`,
    'supervisor "oak"',
    `render { json-upsert "${SETTINGS[program]}" #"${JSON.stringify({ hooks })}"# }`,
    ...nodes,
  );
  return Object.assign(box, {
    mail: (subject) =>
      box.ok(['message', 'send', 'pine', '--as', 'oak', '--subject', subject, '-m', 'MARK-body']),
    remember: (input) => box.ok(['context', 'write', 'pine'], { input }),
    /** Asks for a compaction, and gives the context once there is one. */
    async compact() {
      fs.rmSync(box.seat('pine', 'resources/context/now.md'));
      expect(await box.prompt('pine', '/compact', '--wait')).toMatchObject({ status: 'done' });
      return until(async () => (await box.ok(['context', 'read', 'pine'])).text, 'a note in the context');
    },
  });
}

describe('claude', () => {
  test('its hooks wake the model with the context, and leave a note before a compaction', async () => {
    const box = await hooked('claude', []);
    await box.remember('MARK-context');
    await box.upOnce();
    // Nobody has prompted it, so this turn is the hook's.
    await box.reach('pine', 'done');
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-context]');
    expect(await box.compact()).toContain('no state written down');
  });

  test('its hook reports an API error to the supervisor', async () => {
    const box = await hooked('claude', []);
    await box.upOnce();
    await box.reach('pine', 'done');
    const failed = await box.prompt('pine', 'FAIL Your credit balance is too low', '--wait');
    expect(failed.status).toBe('failed');
    const mail = async () => (await box.ok(['message', 'ls', 'oak'])).messages[0];
    expect(await until(mail)).toMatchObject({
      from: 'dev3.pine',
      subject: 'agent dev3.pine stopped: billing_error',
    });
    expect(box.read(box.seat('pine', 'status'))).toBe('offline\n');
  });
});

describe('codex', () => {
  test('its hooks give the context and the mail, keep a turn going once, and leave a note before a compaction', async () => {
    const box = await hooked('codex', [TRUSTS_HOOKS]);
    await box.remember('MARK-context');
    await box.upOnce();
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-context]');

    const { filename } = await box.mail('MARK-subject');
    expect(await box.answer('pine', 'hello')).toContain(`${filename}  from oak  MARK-subject`);
    expect(await box.answer('pine', 'again')).toBe('echo again');
    expect(await box.compact()).toContain('no state written down');

    await box.ok(['restart', 'pine']);
    await box.answer('pine', 'first');
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-subject]');
  });

  test('it asks before it runs hooks that it has not been told to trust, and no notice answers that', async () => {
    const box = await hooked('codex', [], 'ding');
    await box.mail('1');
    await box.supervise();
    await box.reach('pine', 'blocked');
    const findings = async () => JSON.stringify((await box.json(['doctor'])).findings);
    await until(async () => /unannounced-mail.*Hooks need review/.test(await findings()));
    expect(box.prompts()).toEqual([]);
  });
});
