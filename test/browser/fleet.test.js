import { expect, test } from 'vitest';
import { MIXED_FLEET, mixedFleet } from '../agents/support/mixed-fleet.js';
import { serve } from '../frontends/web/support.js';
import { openPage } from './support.js';

const WORKFLOW = (version, action) => `name: test
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@${action}
        with:
          node-version: ${version}
      - run: npm ci
      - run: npm test
`;
const PACKAGE = (version) =>
  `${JSON.stringify({ name: 'app', engines: { node: `>=${version}` } }, null, 2)}\n`;

/** Side by side, each with a phone's corners. */
async function saveShots(page, shots, path) {
  const sheet = await page
    .context()
    .browser()
    .newPage({ viewport: { width: 1250, height: 700 }, deviceScaleFactor: 1.5 });
  const style = 'width:390px;margin:12px;border:1px solid #999;border-radius:22px;vertical-align:top';
  const pictures = shots.map(
    (shot) => `<img style="${style}" src="data:image/png;base64,${shot.toString('base64')}">`,
  );
  await sheet.setContent(`<body style="margin:0;white-space:nowrap">${pictures.join('')}`);
  await sheet.screenshot({ path, omitBackground: true });
}

// scripts/pictures.js runs this one for the README.
test('a mixed fleet is listed by need, with what each was asked', async () => {
  const box = await mixedFleet({
    '.github/workflows/test.yml': WORKFLOW(20, 'v3'),
    'package.json': PACKAGE(20),
  });
  const { link } = await serve(box);
  const page = await openPage(link, 'phone', {
    viewport: { width: 390, height: 674 },
    deviceScaleFactor: 1.5,
  });
  for (const [name, , task, , state, files, added, removed] of MIXED_FLEET) {
    const row = new RegExp(
      `^${name} .*${state} ${task}.* ${files} files? \\+${files * added} −${files * removed}`,
    );
    await page.getByRole('link', { name: row }).waitFor();
  }
  const names = await page.locator('.agent strong').allTextContents();
  expect(names.slice(0, 2).sort()).toEqual(['add-index', 'fix-login']);
  expect(names.slice(2)).toEqual(['docs', 'node-22', 'dark-mode', 'search']);
  expect(await page.title()).toBe('(2) tenure');
  await page.isSound('fleet');

  const shots = [];
  const shoot = async () => {
    expect(await page.locator('body').innerText()).not.toContain(box.root);
    shots.push(await page.screenshot());
  };
  await shoot();
  await page.follow('fix-login');
  await page.shows('accepts the clock skew');
  await page.button('Allow once').click({ trial: true });
  await page.mouse.move(0, 0);
  await shoot();

  const { workspace } = await box.ok(['agent', 'show', 'node-22']);
  await box.sh('git checkout -q .', { cwd: workspace });
  box.write(`${workspace}/.github/workflows/test.yml`, WORKFLOW(22, 'v4'));
  box.write(`${workspace}/package.json`, PACKAGE(22));
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.follow('All agents');
  await page.follow('node-22');
  await page.follow('changes');
  const file = (path) => page.locator('details', { hasText: path });
  await file('test.yml').getByText('node-version: 22').waitFor();
  await file('package.json').getByText('>=22').waitFor();
  await shoot();
  if (process.env.WEB_PICTURE) await saveShots(page, shots, process.env.WEB_PICTURE);
});
