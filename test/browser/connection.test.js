import { once } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { puppet, report } from '../frontends/top/support.js';
import { serve } from '../frontends/web/support.js';
import { until } from '../support/processes.js';
import { sandbox, task } from '../support/sandbox.js';
import { openPage } from './support.js';

/** Agents that take no prompt, so that each one stays in the queue. */
async function puppets(names, ...flags) {
  const box = sandbox();
  for (const name of names) box.declare(name, puppet());
  await box.supervise();
  for (const name of names) await box.pid(name);
  return Object.assign(box, {
    server: await serve(box, flags),
    say: (name, ...words) =>
      box.sh(`printf %s "$SAID" >> ${box.seat(name, 'main.out')}`, { env: { SAID: report(...words) } }),
    queued: async () => (await box.ok(['queue', 'ls', 'pine'])).prompts.map(({ text }) => text),
  });
}

const draftOf = (page) => page.getByRole('textbox', { name: 'Prompt for pine' });

test('after a lost connection it says so, keeps what was typed, and catches up', async () => {
  const box = await puppets(['pine', 'oak']);
  const page = await openPage(box.server.link, 'desktop');
  await page.follow('pine');
  await draftOf(page).fill('half a thought');
  await box.server.stop('SIGKILL');
  await page.shows(/Disconnected since/);
  expect(await page.button('Send').isDisabled()).toBe(true);
  await page.isSound('disconnected');

  await box.say('oak', 'blocked', 'May I?');
  await serve(box, ['--port', box.server.port]);
  await page.hides(/Disconnected since/);
  await page.getByRole('link', { name: /^oak.*blocked.*May I\?/ }).waitFor();
  await page.reload();
  expect(await draftOf(page).inputValue()).toBe('half a thought');
  expect(await box.queued()).toEqual([]);
});

test('a prompt is sent once, whether its request or its answer is lost', async () => {
  const box = await puppets(['pine']);
  const page = await openPage(box.server.link);
  await page.follow('pine');
  const isEmptied = () => until(async () => (await draftOf(page).inputValue()) === '');

  await page.route('**/api/prompt', async (route) => (await route.fetch(), route.abort()), { times: 1 });
  await page.prompt('answer lost');
  await isEmptied();

  let late;
  await page.route(
    '**/api/prompt',
    async (route) => ((late = await route.request().allHeaders()), route.abort()),
    { times: 1 },
  );
  await page.prompt('request lost');
  await page.shows('Your prompt is still in the box. The request did not reach tenure');
  const options = { id: 'dev3.pine', text: 'request lost', queue: true };
  expect(
    await box.server.call('prompt', options, { 'idempotency-key': late['idempotency-key'] }),
  ).toMatchObject({ code: 'aborted' });
  await page.press('Send');
  await isEmptied();

  await page.route('**/api/prompt', (route) => route.fetch(), { times: 1 });
  await page.prompt('page reloaded');
  await until(async () => (await box.queued()).length === 3);
  await page.reload();
  await isEmptied();
  expect(await box.queued()).toEqual(['answer lost', 'request lost', 'page reloaded']);
});

test('a link signs one browser in, until its token is revoked', async () => {
  const box = await puppets(['pine']);
  const page = await openPage(box.server.link);
  await page.shows('pine');
  expect(page.url()).not.toContain('code');
  const second = await openPage(box.server.link);
  await second.shows('This link has been used');
  await second.isSound('sign-in');

  const { tokens } = await box.ok(['serve', 'token', 'ls']);
  expect(tokens.map(({ name }) => name)).toEqual(['test', 'Chrome on Linux']);
  await box.ok(['serve', 'token', 'rm', 'Chrome on Linux']);
  await page.shows('This browser has been signed out');
  await page.getByLabel('paste the link').fill((await box.ok(['serve', 'link'])).link);
  await page.press('Sign in');
  await page.shows('pine');

  await page.press('Settings');
  await page.press('Sign out');
  await page.confirm('Sign out');
  await page.shows('Sign in to tenure');
  expect((await box.ok(['serve', 'token', 'ls'])).tokens).toHaveLength(1);
});

test('behind a front that adds HTTPS, it signs in, follows and prompts', async () => {
  const box = await puppets(['pine']);
  await box.sh('openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=desk.localhost -keyout key -out cert');
  const front = tls.createServer({ key: box.read('key'), cert: box.read('cert') }, (client) => {
    const inner = net.connect(server.port, '127.0.0.1');
    for (const [from, to] of [
      [client, inner],
      [inner, client],
    ])
      from.on('error', () => to.destroy()).pipe(to);
  });
  onTestFinished(() => void front.close());
  await once(front.listen(0, '127.0.0.1'), 'listening');
  const server = await serve(box, ['--public-url', `https://desk.localhost:${front.address().port}`]);

  const page = await openPage(server.link, 'phone', { ignoreHTTPSErrors: true });
  await page.follow('pine');
  await page.prompt('through the front');
  await page.shows('1 prompt queued');
  expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true }]);
});

test('a read-only page offers no change', async () => {
  const box = await puppets(['pine'], '--read-only');
  box.declare('job', task('exec', 'main', 'echo hello from a job; exec sleep 600'));
  await box.say('pine', 'blocked', 'May I?');
  await until(() => box.log('dev3.job.main').includes('hello'));
  const page = await openPage(box.server.link, 'desktop');
  await page.follow('pine');
  await page.getByRole('region', { name: 'pine asks' }).waitFor();
  expect(await page.getByRole('main').locator('button, textarea').count()).toBe(0);
  await page.follow('terminal');
  await page.shows('You are only watching');
  expect(await page.getByRole('main').getByRole('button').count()).toBe(0);
  await page.follow('job');
  await page.shows('hello from a job');
  await page.isSound('log');
});

test('whoever comes to need a person goes to the top, into the title and into a notification', async () => {
  const box = await puppets(['ash', 'pine']);
  const page = await openPage(box.server.link, 'desktop', { permissions: ['notifications'] });
  await page.press('Settings');
  await page.press('Turn notifications on');
  await page.shows('While this page is open');
  const notifications = () =>
    page.evaluate(async () =>
      (await (await navigator.serviceWorker.ready).getNotifications()).map(({ title, body, data }) => [
        title,
        body,
        data,
      ]),
    );
  await box.say('pine', 'blocked', 'May I?');
  await until(async () => (await notifications()).length > 0);
  expect(await notifications()).toEqual([['pine needs you', 'May I?', '#/agents/dev3.pine']]);
  expect(await page.locator('.agent strong').allTextContents()).toEqual(['pine', 'ash']);
  expect(await page.title()).toBe('(1) tenure');
  await box.say('pine', 'working');
  await until(async () => (await notifications()).length === 0 && (await page.title()) === 'tenure');
});
