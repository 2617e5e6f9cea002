import fs from 'node:fs';
import { expect, test } from 'vitest';
import { signal, until } from '../support/processes.js';
import { operator, otherNode, useCluster } from './support.js';

const nomad = useCluster();
const bodies = async (box, ...words) =>
  (await box.ok(['message', 'ls', ...words, '--include-body'])).messages.map(({ body }) => body);

/** Leaves a letter to `name` on the servers. Gives the pid of the supervisor, which is paused, that would fetch it. */
async function withLetterInTransit(box, name, body) {
  const before = (await box.letters()).length;
  const [collector] = box.supervisorsOf((await box.jobs(name))[0]);
  signal(collector, 'SIGSTOP');
  await box.running(`to-${name}`, { runs: `tenure message send ${name} -m ${body}; exec sleep 600` });
  await until(async () => (await box.letters()).length > before);
  await box.remove(`to-${name}`);
  return collector;
}

async function answer(box, name, body) {
  const { filename } = await box.ok(['message', 'send', name, '--as', 'ann', '-m', 'well?']);
  await box.ok(['message', 'archive', name, filename]);
  return (await box.ok(['message', 'reply', filename, '--as', name], { input: body })).filename;
}

test('a move keeps mail that is on its way, and the answers that a person has not read', async () => {
  const box = operator(nomad);
  const { node } = await box.running('elm');
  const filename = await answer(box, 'elm', 'fine\n');
  const collector = await withLetterInTransit(box, 'elm', 'late');
  await box.ok(['agent', 'move', 'elm', '--to', otherNode(node)]);
  signal(collector, 'SIGKILL');
  await until(async () => (await box.letters()).length === 0);
  expect([await bodies(box, 'elm'), await bodies(box, '--as', 'ann')]).toEqual([['late\n'], ['fine\n']]);
  await box.ok(['message', 'archive', filename, '--as', 'ann']);
  expect((await box.ok(['agent', 'retire', 'elm', '--unpublish'])).warnings).toBeUndefined();
  expect(await box.letters()).toEqual([]);
});

test('mail that is on its way at an unpublish is kept and named, and the next agent of that name gets none of it', async () => {
  const box = operator(nomad);
  await box.running('heir');
  const collector = await withLetterInTransit(box, 'heir', 'old');
  const { warnings } = await box.ok(['agent', 'retire', 'heir', '--unpublish']);
  signal(collector, 'SIGKILL');
  expect(warnings).toEqual([expect.stringContaining('1 message did not reach pool.heir')]);

  await box.running('heir');
  signal(await withLetterInTransit(box, 'heir', 'new'), 'SIGCONT');
  await until(async () => (await box.letters()).length === 1);
  expect([await bodies(box, 'heir'), await bodies(box, 'pool.heir', '--orphan')]).toEqual([
    ['new\n'],
    ['old\n'],
  ]);

  const [finding] = (await box.ok(['doctor'])).findings;
  expect(finding).toMatchObject({ code: 'undelivered-mail', agent: 'pool.heir' });
  const [{ filename }] = (await box.ok(finding.fix.split(' ').slice(1))).messages;
  expect((await box.ok(['message', 'read', 'pool.heir', filename])).message.from).toBe('pool.to-heir');
  await box.ok(['message', 'archive', 'pool.heir', filename]);
  expect((await box.ok(['doctor'])).findings).toEqual([]);
  expect(await bodies(box, 'pool.heir', '--orphan', '--archive')).toEqual(['old\n']);
  await box.remove('heir');
});

test("a person's unread mail outlasts the agent that wrote it", async () => {
  const box = operator(nomad);
  await box.running('fir');
  const filename = await answer(box, 'fir', 'the result\n');
  const large = await answer(box, 'fir', 'x'.repeat(70_000));
  const { warnings } = await box.ok(['agent', 'retire', 'fir', '--unpublish']);
  expect(warnings).toEqual([expect.stringContaining(`/ann/inbox/${large}`)]);
  expect(await bodies(box, '--as', 'ann')).toEqual(['the result\n']);
  expect((await box.run(['message', 'read', filename, '--as', 'ann'])).stdout).toContain('the result');
  await box.ok(['message', 'archive', filename, '--as', 'ann']);
  expect(await bodies(box, '--as', 'ann')).toEqual([]);
});

test("an unpublished agent's mail is read on its node, where no job is left", async () => {
  const box = operator(nomad);
  const { node, seat } = await box.running('yew');
  await answer(box, 'yew', 'fine\n');
  const { filename } = await box.ok(['message', 'send', 'yew', '--as', 'ann', '-m', 'never read']);
  await box.remove('yew');
  expect([await bodies(box, 'yew'), await bodies(box, 'pool.yew', '--archive')]).toEqual([
    ['never read\n'],
    ['well?\n'],
  ]);
  expect(await box.ok(['message', 'read', 'yew', filename])).toMatchObject({
    node,
    message: { from: 'ann' },
  });
  expect((await box.run(['message', 'read', 'yew', filename])).stdout).toContain('never read');
  expect(await bodies(box, 'pool.yew', '--orphan')).toEqual([]);
  const reply = await box.json(['message', 'reply', filename, '--as', 'pool.yew', '-m', 'late']);
  expect(reply.message).toContain('was unpublished');
  await box.ok(['message', 'archive', 'yew', filename]);
  expect(await bodies(box, 'yew')).toEqual([]);
  expect([await nomad.api('/v1/jobs'), (await box.ok(['ls'])).agents]).toEqual([[], []]);

  const setEligible = (Eligibility) =>
    nomad.api(`/v1/node/${nomad.ids[node]}/eligibility`, 'POST', { Eligibility });
  await setEligible('ineligible');
  expect(await box.json(['message', 'ls', 'yew'])).toMatchObject({ code: 'runtime-unknown' });
  await setEligible('eligible');
  fs.rmSync(`${seat}/../../..`, { recursive: true });
  expect(await box.json(['message', 'ls', 'yew'])).toMatchObject({ code: 'not-found' });
});
