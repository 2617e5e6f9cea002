import fs from 'node:fs';
import { createRequire } from 'node:module';
import { expect, onTestFinished } from 'vitest';
import { flagsOf, rig } from '../agents/support/rig.js';
import { serve } from '../frontends/web/support.js';
import { launchChromium, SIZES } from './chromium.js';

const AXE = fs.readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const PATIENCE_MS = 90_000;

/** A checkout whose agents run the real program, with a supervisor and a server in it. */
export async function project(program = 'claude', { nodes = '', ownReply } = {}) {
  const box = await rig(program, ownReply);
  const inRepo = { cwd: box.path('repo') };
  const argv = (name) => `argv ${[name, ...flagsOf(name)].map((word) => JSON.stringify(word)).join(' ')}`;
  box.write('repo/.tenure.kdl', `${argv(program)}\n${nodes}\ntemplate "other" { ${argv('codex')} }\n`);
  await box.sh('git add .; git commit -qm agents', inRepo);
  await box.ok(['trust'], inRepo);
  await box.supervise();
  return Object.assign(box, {
    inRepo,
    server: await serve(box, [], inRepo),
    newAgent: (...words) => box.ok(['new', ...words], inRepo),
  });
}

/** Opens a link in a new browser. The test fails if the page throws, breaks its policy or calls another host. */
export async function openPage(link, size = 'phone', options = {}) {
  const browser = await launchChromium();
  const context = await browser.newContext({ ...SIZES[size], ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => faults.push(`a script ran: ${dialog.message()}`));
  page.on('console', (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
  context.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(link).origin) faults.push(`it called ${request.url()}`);
  });
  onTestFinished(async ({ task }) => {
    if (task.result.state === 'fail') console.error(await page.locator('body').ariaSnapshot());
    await browser.close();
    expect(faults).toEqual([]);
  });
  await page.goto(link);

  const button = (name) => page.getByRole('button', { name, exact: true });
  return Object.assign(page, {
    button,
    press: (name) => button(name).click(),
    follow: (name) => page.getByRole('link', { name }).first().click(),
    shows: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    hides: (text) => page.getByText(text).first().waitFor({ state: 'hidden' }),
    /** Presses a button of the question that the page asks. */
    confirm: (name) => page.getByRole('dialog').getByRole('button', { name, exact: true }).click(),
    async act(agent, action) {
      await page.press(`Actions for ${agent}`);
      await page.locator(':popover-open').getByRole('button', { name: action }).click();
    },
    async prompt(text) {
      await page.getByRole('textbox', { name: /^Prompt for/ }).fill(text);
      await page.press('Send');
    },
    /** In both themes, it passes axe's checks and is no wider than the screen. With PICTURES, it is saved there. */
    async isSound(name) {
      await page.evaluate(AXE);
      for (const colorScheme of ['dark', 'light']) {
        await page.emulateMedia({ colorScheme });
        if (process.env.PICTURES)
          await page.screenshot({ path: `${process.env.PICTURES}/${name}-${size}-${colorScheme}.png` });
        // A program chooses its own colours.
        const { violations } = await page.evaluate(() =>
          window.axe.run({ exclude: ['.xterm'] }, { preload: false }),
        );
        const found = violations.map(
          ({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html.slice(0, 150))}`,
        );
        expect.soft(found, `${name}, ${colorScheme}`).toEqual([]);
      }
      const isTooWide = (elements) => elements.some((one) => one.scrollWidth > one.clientWidth);
      expect
        .soft(await page.locator('html, .scroll').evaluateAll(isTooWide), `${name} is too wide`)
        .toBe(false);
    },
  });
}
