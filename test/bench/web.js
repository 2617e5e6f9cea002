import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { loadavg } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { launchChromium, SIZES } from '../browser/chromium.js';
import { findOnPath, median } from './fleet.js';
import { figure, printTable } from './report.js';
import { TenureFleet } from './supervisors.js';

const AGENTS = 100;
const CHANGES_A_ROUND = 4;
const BETWEEN_CHANGES_MS = 250;
const REST_MS = 30_000;

/** Milliseconds from `cause` until the frame after the one in which the list has, or lacks, this text. */
async function timeUntilShown(page, text, isWanted, cause) {
  await page.evaluate(
    ([text, isWanted]) => {
      window.shownAt = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
          if (document.querySelector('.list').textContent.includes(text) !== isWanted) return;
          observer.disconnect();
          requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
        });
        observer.observe(document.body, { subtree: true, childList: true, characterData: true });
      });
    },
    [text, isWanted],
  );
  const startMs = Date.now();
  cause();
  const elapsedMs = (await page.evaluate(() => window.shownAt)) - startMs;
  await delay(BETWEEN_CHANGES_MS);
  return elapsedMs;
}

/** The page in Chromium, at a phone's size, over agents that each have a terminal, under a supervisor. */
export async function measureWeb(rounds) {
  if (!findOnPath('chromium')) return console.log('chromium is not on PATH, so the page is left out.');
  const fleet = new TenureFleet(AGENTS, 'pty');
  const options = { env: { ...fleet.env, XDG_STATE_HOME: fleet.folder }, cwd: fleet.folder };
  const run = (...words) =>
    JSON.parse(execFileSync(process.execPath, fleet.tenure(...words, '--json').slice(1), options));
  await fleet.timeStart();
  const server = spawn(process.execPath, fleet.tenure('serve', '--port', '0').slice(1), options);
  const browser = await launchChromium();
  try {
    await once(server.stdout, 'readable');
    const page = await browser.newPage(SIZES.phone);
    const openedAtMs = performance.now();
    await page.goto(run('serve', 'link').link);
    await page.getByText(`Running · ${AGENTS}`).waitFor();
    const firstMs = performance.now() - openedAtMs;

    const { pid } = run('agent', 'show', `a${AGENTS - 1}`).tasks[0].runtime;
    const report = (state) => fs.writeFileSync(`/proc/${pid}/fd/1`, `\x1b]7501;state=${state}\x07`);
    const [asks, specs] = [[], []];
    for (let nth = 1; nth <= rounds * CHANGES_A_ROUND; nth += 1) {
      asks.push(await timeUntilShown(page, 'Need you', true, () => report('blocked')));
      asks.push(await timeUntilShown(page, 'Need you', false, () => report('clear')));
      const declare = () => fleet.declare(`new${nth}`, fleet.taskNode(), 'desired-state "suspended"');
      specs.push(await timeUntilShown(page, `new${nth}`, true, declare));
    }
    const cpuBeforeMs = fleet.cpuMs([server.pid]);
    await delay(REST_MS);
    const spread = (times) => `${Math.round(median(times))} / ${Math.max(...times)} ms`;
    printTable(
      ['The page: median / worst', `${AGENTS} agents`],
      [
        ['An agent asks, or stops asking', spread(asks)],
        ['A new spec is listed', spread(specs)],
        ['From making a link to the whole list', figure(firstMs, 'ms')],
        [
          "The server's CPU at rest, of one core",
          `${((100 * (fleet.cpuMs([server.pid]) - cpuBeforeMs)) / REST_MS).toFixed(2)}%`,
        ],
        ["The server's memory", figure(fleet.memoryMiB([server.pid]), 'MiB')],
        ['Load average at the end', loadavg()[0].toFixed(1)],
      ],
    );
  } finally {
    await browser.close();
    server.kill();
    await fleet.destroy();
  }
}
