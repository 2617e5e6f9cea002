import fs from 'node:fs';
import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { applyKinds } from '../operations/gc/support.js';
import { PROGRAMS, REAL, rig, running } from './support/rig.js';

const OTHER_FILE_SYSTEM = '/dev/shm';

async function suspend(box) {
  await box.ok(['agent', 'suspend', 'pine']);
  await box.upOnce();
  await box.untilRow('dev3.pine', 'absent');
}

async function recallOnResume(box) {
  await box.ok(['agent', 'resume', 'pine']);
  await box.upOnce();
  return box.answer('pine', 'RECALL');
}

test.each(PROGRAMS)(
  '%s resumes after its transcript was deleted, and gc reclaims what was kept',
  async (program) => {
    const box = await running(program);
    await box.answer('pine', 'MARK-kept');
    const { path, conversationId } = await box.ok(['transcript', 'pine']);
    await suspend(box);
    fs.rmSync(dirname(path), { recursive: true });
    const [kept] = box.keptTranscripts('pine');
    expect(fs.statSync(dirname(kept)).mode & 0o777).toBe(0o700);
    expect((await box.ok(['transcript', 'pine'])).entries[0].text).toBe('MARK-kept');
    expect(await recallOnResume(box)).toBe('recalled [MARK-kept]');

    const reclaim = () => box.json([...applyKinds('conversation'), '--only', conversationId]);
    await suspend(box);
    fs.rmSync(path);
    await reclaim();
    expect(box.keptTranscripts('pine')).toEqual([kept]);
    await box.ok(['agent', 'retire', 'pine', '--unpublish']);
    expect((await reclaim()).removed).toHaveLength(1);
    expect(box.keptTranscripts('pine')).toEqual([]);
  },
);

test('a transcript on another file system is kept as a private copy', async () => {
  const box = await rig('claude');
  const elsewhere = fs.mkdtempSync(`${OTHER_FILE_SYSTEM}/tenure-test-`);
  onTestFinished(() => fs.rmSync(elsewhere, { recursive: true, force: true }));
  fs.mkdirSync(box.path('home/.claude'), { recursive: true });
  fs.symlinkSync(elsewhere, box.path('home/.claude/projects'));
  await box.init('pine', '--trust');
  await box.upOnce();
  await box.answer('pine', 'MARK-one');
  await box.answer('pine', 'MARK-two');
  const { path } = await box.ok(['transcript', 'pine']);
  await suspend(box);
  const kept = fs.statSync(box.keptTranscripts('pine')[0]);
  expect([kept.dev === fs.statSync(path).dev, kept.mode & 0o777]).toEqual([false, 0o600]);
  fs.rmSync(path);
  expect(await recallOnResume(box)).toBe('recalled [MARK-one MARK-two]');
});

test('the supervisor keeps a transcript that no keeper has kept', async () => {
  const box = await running('claude');
  await box.answer('pine', 'MARK-kept');
  const { path } = await box.ok(['transcript', 'pine']);
  await suspend(box);
  fs.rmSync(box.keptTranscripts('pine')[0]);
  fs.utimesSync(path, 1, 1);
  await box.upOnce();
  fs.rmSync(path);
  expect(await recallOnResume(box)).toBe('recalled [MARK-kept]');
});

// Claude Code cleans up about ten minutes after its start.
if (REAL && process.env.SLOW_AGENTS)
  test(
    "an agent that was suspended for 31 days resumes after another's Claude Code has cleaned up",
    { timeout: 20 * 60_000 },
    async () => {
      const box = await running('claude');
      await box.answer('pine', 'MARK-kept');
      const { path } = await box.ok(['transcript', 'pine']);
      await suspend(box);
      const longAgo = new Date(Date.now() - 31 * 24 * 3600_000);
      fs.utimesSync(path, longAgo, longAgo);
      await box.init('oak');
      await box.upOnce();
      await box.answer('oak', 'hello');
      await expect.poll(() => fs.existsSync(path), { timeout: 15 * 60_000, interval: 1000 }).toBe(false);
      expect(await recallOnResume(box)).toBe('recalled [MARK-kept]');
    },
  );
