import operation from '../../../operations/turns/queue-ls.js';
import { describeActivity } from '../../../runtime/activity/activity.js';
import { describeWait } from '../../../runtime/prompts/go-on.js';
import { excerptOf } from '../../../runtime/prompts/standing.js';
import { defineCommand } from '../command.js';
import { ageOf } from '../format.js';
import { printTable, say } from '../output.js';

export default defineCommand(operation, {
  print({ runtimeId, prompts, paused, activity, lastTurn }) {
    const rows = prompts.map(({ promptId, queuedAt, text }) => [promptId, ageOf(queuedAt), excerptOf(text)]);
    if (rows.length > 0) printTable(['PROMPT', 'AGE', 'TEXT'], rows);
    else say(`nothing is queued for ${runtimeId}`);
    const { continues } = prompts[0] ?? {};
    if (continues)
      say(
        `${runtimeId} will be told to go on ${describeWait(continues.notBefore, Date.now())} (attempt ${continues.attempt})`,
      );
    if (paused !== null) return say({ text: 'paused until queue resume: ', colour: 'yellow' }, paused);
    if (rows.length === 0) return;
    const isHandedOff = activity.background && lastTurn?.outcome === null;
    if (isHandedOff) say(`waiting for the last turn's work: ${activity.background?.join(', ')}`);
    else if (activity.state === 'unknown') say(`waiting until ${runtimeId} runs and reports its state`);
    else say(`${runtimeId} is ${describeActivity(activity)}`);
  },
});
