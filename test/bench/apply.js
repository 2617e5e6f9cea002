import { join } from 'node:path';
import { median } from './fleet.js';
import { figure, printTable, verdict } from './report.js';
import { TenureFleet } from './supervisors.js';

const SIZES = [100, 1000];
const TARGET_RATIO = 12;
const SCENES = ['All new', 'Nothing changed', 'All changed'];

/** Milliseconds for each scene, in order. */
async function timeApplies(size) {
  const fleet = new TenureFleet(0);
  const times = [];
  for (const model of ['small', 'small', 'large']) {
    for (let index = 0; index < size; index += 1) {
      const spec = fleet.spec(`a${index}`, fleet.taskNode(), `env { MODEL "${model}" }`);
      fleet.write(`source/agents/bench/a${index}/agent.kdl`, spec);
      fleet.write(`source/agents/bench/a${index}/persona.md`, `You are ${model}.\n`);
    }
    times.push(await fleet.time(fleet.tenure('apply', join(fleet.folder, 'source'), '--set', 'bench')));
  }
  await fleet.destroy();
  return times;
}

/** A folder of agents with one asset each, applied with no supervisor. */
export async function measureApply(rounds) {
  // The first run of a command compiles it, which would flatter the ratio.
  await timeApplies(1);
  const samples = SIZES.map(() => []);
  for (let round = 0; round < Math.ceil(rounds / 2); round += 1)
    for (const [index, size] of SIZES.entries()) samples[index].push(await timeApplies(size));
  const rows = SCENES.map((label, scene) => {
    const [small, large] = samples.map((runs) => median(runs.map((times) => times[scene])));
    return [label, figure(small, 'ms'), figure(large, 'ms'), ...verdict(large, small, TARGET_RATIO)];
  });
  printTable(['Applying a folder', '100 agents', '1,000 agents', 'ratio', 'target', ''], rows);
}
