import fs from 'node:fs';
import { dirname } from 'node:path';
import { median } from './fleet.js';
import { installed } from './installed.js';
import { figure, printTable, verdict } from './report.js';
import { TenureFleet } from './supervisors.js';

const SIZES = [1000, 10_000];
const TARGET_RATIO = 12;

/** `message ls --json` on an inbox of 1 KiB messages, as a command and without the command's start. */
export async function measureInbox(rounds) {
  const { listMessages, sendMessage } = await installed.library();
  const [commandMs, callMs] = [[], []];
  for (const size of SIZES) {
    const fleet = new TenureFleet(1);
    const [name] = fleet.names;
    fleet.declare(name, fleet.taskNode());
    const site = { catalog: fleet.env.CATALOG, host: fleet.env.TENURE_HOST };
    const inbox = dirname((await sendMessage({ ...site, as: 'ada', to: name, body: 'first' })).path);
    for (let index = 1; index < size; index += 1)
      fs.writeFileSync(
        `${inbox}/${1_700_000_000_000 + index}-aaaaaa.md`,
        `---\nfrom: ada\nsubject: ${index}\n---\n${'x'.repeat(1000)}\n`,
      );
    const [commands, calls] = [[], []];
    for (let round = 0; round <= 2 * rounds; round += 1) {
      commands.push(await fleet.time(fleet.tenure('message', 'ls', name, '--json')));
      const startMs = performance.now();
      const { count } = await listMessages({ ...site, id: name });
      calls.push(performance.now() - startMs);
      if (count !== size) throw new Error(`${count} of ${size} messages were listed`);
    }
    commandMs.push(median(commands));
    callMs.push(median(calls));
    await fleet.destroy();
  }
  const toRow = (label, [small, large]) => [
    label,
    figure(small, 'ms'),
    figure(large, 'ms'),
    ...verdict(large, small, TARGET_RATIO),
  ];
  printTable(
    ['Listing an inbox', '1,000 messages', '10,000 messages', 'ratio', 'target', ''],
    [toRow('`message ls --json`', commandMs), toRow('`listMessages`', callMs)],
  );
}
