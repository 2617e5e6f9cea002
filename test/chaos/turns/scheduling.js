// The action that gives a prompt by a schedule.
import { setTimeout as delay } from 'node:timers/promises';
import { comeToRest, expectThat, plainPrompt } from './scenes.js';

const AHEAD_SECONDS = 2;

/** A daily schedule whose time is about to come. Gives its prompt, if that was queued. */
export async function scheduleSoon(agent, random) {
  const prompt = plainPrompt(agent, 'answer');
  const { number, text, facts } = prompt;
  const at = new Date((Math.ceil(Date.now() / 1000) + AHEAD_SECONDS) * 1000);
  const cron = `${at.getUTCSeconds()} ${at.getUTCMinutes()} ${at.getUTCHours()} * * *`;
  const condition = random.pick([undefined, undefined, 'sleep 0.2', 'sleep 0.2', 'false']);
  agent.note('prompt', { number, text, isQueued: true, ...facts });
  await agent.declare(
    `schedule "${cron}" timezone="UTC" prompt="${text}"${condition ? ` if="${condition}"` : ''}`,
  );
  // On a loaded machine, its time may have passed before anything has seen it.
  const isInTime = Date.now() < at.getTime();
  if (random.chance(0.5)) {
    await delay(Math.max(0, at - Date.now() + random.between(-100, 300)));
    await agent.world.killSupervisor(random.between(0, 500));
  }
  const { last } = await expectThat(agent, 'the occurrence has an outcome', async () => {
    const [row] = (await agent.show()).schedules;
    return Date.parse(row.nextAt) > Date.now() + 3_600_000 && row;
  });
  const isWanted = condition !== 'false';
  agent.note('occurrence', { number, atWallMs: at.getTime(), isInTime, isWanted, outcome: last?.outcome });
  if (last?.promptId) agent.open.add(Object.assign(prompt, { id: last.promptId }));
  else agent.note('claim', { number, typed: false, outcome: null, isRefused: true, status: 'not scheduled' });
  return last?.promptId ? prompt : undefined;
}

export async function schedule(agent, random) {
  await comeToRest(agent, random);
  const prompt = await scheduleSoon(agent, random);
  await comeToRest(agent, random);
  await agent.declare();
  return prompt ? 'queued' : 'not queued';
}
