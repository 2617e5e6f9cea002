import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { median } from './fleet.js';
import { figure, printTable, verdict } from './report.js';
import { TenureFleet } from './supervisors.js';

const SIZES = [100, 1000];
const TARGET_RATIO = 12;

const upsert = (json) => `json-upsert "settings.json" #"${json}"# arrays="merge"`;
const OWN_FILE = 'file "notes/$ST_AGENT.md" "mine"';
const SCENES = [
  ['A file each', OWN_FILE],
  ['A file each, excluded from git', `${OWN_FILE}; git-exclude "notes/$ST_AGENT.md"`],
  ['The same settings', upsert('{"permissions": {"deny": ["Read(.env)"]}}')],
  ['A line each in one file', 'ensure-line "team.md" "@$ST_AGENT"'],
  ['An entry each in one array', upsert('{"permissions": {"allow": ["Read($ST_AGENT/**)"]}}')],
];

async function timeRender(size, directives) {
  const fleet = new TenureFleet(size);
  const workspace = join(fleet.write('work/README', ''), '..');
  if (directives.includes('git-exclude')) execFileSync('git', ['init', '-q', workspace], { env: fleet.env });
  for (const name of fleet.names)
    fleet.declare(name, fleet.taskNode(), `workspace "${workspace}"`, `render { ${directives} }`);
  const elapsedMs = await fleet.time(fleet.tenure('up', '--materialize-only'));
  await fleet.destroy();
  return elapsedMs;
}

/** The first render of a fleet whose agents all share one workspace. */
export async function measureRender(rounds) {
  const rows = [];
  for (const [label, directives] of SCENES) {
    const samples = SIZES.map(() => []);
    for (let round = 0; round < Math.ceil(rounds / 2); round += 1)
      for (const [index, size] of SIZES.entries()) samples[index].push(await timeRender(size, directives));
    const [small, large] = samples.map(median);
    rows.push([label, figure(small, 'ms'), figure(large, 'ms'), ...verdict(large, small, TARGET_RATIO)]);
  }
  printTable(['Rendering into one workspace', '100 agents', '1,000 agents', 'ratio', 'target', ''], rows);
}
