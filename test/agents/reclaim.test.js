import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { APPLY, applyKinds, audit, holdOpen } from '../operations/gc/support.js';
import { until } from '../support/processes.js';
import { PROGRAMS, running } from './support/rig.js';

const KIND = ['--kind', 'conversation'];

/** Prompts an agent, and gives the record of its conversation. */
async function converse(box, name) {
  await box.answer(name, 'hello');
  return until(() => {
    const [task] = fs.readdirSync(box.hostPath('conversations', name));
    const record = JSON.parse(box.read(box.hostPath('conversations', name, task, 'conversation.json')));
    return record.transcript && record;
  });
}

describe.each(PROGRAMS)('%s', (program) => {
  test('a conversation goes only once its agent is unpublished, nobody has it, and it is named', async () => {
    const box = await running(program);
    await box.init('oak', '--trust');
    await box.upOnce();
    const [pine, oak] = [await converse(box, 'pine'), await converse(box, 'oak')];
    const verdict = async () => (await audit(box, ...KIND)).at(pine.transcript);
    expect(await verdict()).toBeUndefined();
    await box.ok(['agent', 'retire', 'pine', '--wait']);
    expect(await verdict()).toMatch(/^retain.*still published/);
    await box.ok(['agent', 'retire', 'pine', '--unpublish']);
    // This clears all else that the agent left, and must not make tenure forget whose the conversation is.
    await box.ok(applyKinds('log'));
    expect((await audit(box)).find(pine.transcript)).toBeUndefined();

    const reader = await holdOpen(box, pine.transcript);
    expect(await verdict()).toMatch(/^safe_after_closeout/);
    await reader.stop();
    const heir = box.write(box.hostPath('conversations/oak/other/conversation.json'), JSON.stringify(pine));
    expect(await verdict()).toMatch(/^safe_after_closeout.*dev3\.oak/);
    fs.rmSync(heir);
    if (program === 'codex')
      expect((await box.json(['gc', ...KIND], { env: { PATH: '/nowhere' } })).totals.unknown.count).toBe(1);
    expect(await verdict()).toMatch(/^safe_now/);

    const named = ['--only', pine.id];
    for (const words of [APPLY, applyKinds('conversation'), [...APPLY, ...named, '--target', '1GiB']])
      expect(await box.ok(words)).toMatchObject({ removed: [], skipped: [{ code: 'not-named' }] });
    expect((await audit(box, ...KIND, '--target', '1GiB')).candidates).toEqual([]);
    expect((await audit(box, ...KIND)).candidates[0].action).toBe(
      program === 'codex' ? `codex delete --force ${pine.id}` : 'delete',
    );
    const { removed } = await box.ok([...applyKinds('conversation'), ...named]);
    expect(removed.map(({ bytes }) => bytes > 0)).toEqual([true]);
    expect([pine, oak].map(({ transcript }) => fs.existsSync(transcript))).toEqual([false, true]);
    expect(['pine', 'oak'].map((name) => box.keptTranscripts(name).length)).toEqual([0, 1]);
    expect(fs.readdirSync(box.hostPath('footprints'))).not.toContain('pine.json');
  });

  test('a live conversation is seen from another catalog, and holds only its own worktree', async () => {
    const box = await running(program);
    await box.init('oak', '--trust', '--worktree');
    await box.sh('git -C repo worktree add -q ../repo.worktrees/oak2; mkdir other');
    await box.upOnce();
    await converse(box, 'oak');
    const { at } = await audit(box, '--repo', 'repo', '--catalog', box.path('other'));
    expect(at('repo.worktrees/oak')).toMatch(/^safe_after_closeout: the (Codex|Claude Code) conversation/);
    expect(at('repo.worktrees/oak2')).toMatch(/^safe_now/);
  });
});
