import { cronProblem, isTimeZone } from '../cron.js';
import type { KdlNode, KdlValue } from '../kdl/tree.js';
import type { ParsedAgent } from '../parsed.js';
import { excerpt } from '../quote.js';
import * as fields from './fields.js';
import { FieldError } from './fields.js';

const EXAMPLE = 'schedule "0 3 * * *" prompt="..."';
/** One prompt of each may wait, and they must leave room in the queue for a person's. */
export const MOST_SCHEDULES = 50;

export function readSchedule(node: KdlNode, agent: ParsedAgent): void {
  const given = fields.checkShape(node, {
    example: EXAMPLE,
    values: [1, 1],
    properties: ['prompt', 'timezone', 'if'],
  });
  const [prompt, zone, condition] = [given.get('prompt'), given.get('timezone'), given.get('if')];
  const cron = readCron(node.values[0] as KdlValue);
  if (!prompt) throw new FieldError(node.at, `"schedule" needs a prompt; write ${EXAMPLE}.`);
  const schedule = {
    cron,
    prompt: fields.asFilledText(prompt, 'prompt'),
    timezone: zone ? readTimeZone(zone) : null,
    condition: condition ? fields.asFilledText(condition, 'if') : null,
    at: node.at,
  };
  const earlier = (agent.schedules ??= []);
  const twin = earlier.find((other) =>
    (['cron', 'prompt', 'timezone', 'condition'] as const).every((part) => other[part] === schedule[part]),
  );
  if (twin) throw new FieldError(node.at, `Line ${twin.at.line} has the same schedule; keep one.`);
  earlier.push(schedule);
}

function readCron(value: KdlValue): string {
  const cron = fields.asFilledText(value, 'The schedule').trim().split(/\s+/).join(' ');
  const problem = cronProblem(cron);
  if (problem === undefined) return cron;
  throw new FieldError(value.at, `${excerpt(cron)} ${problem}; for 03:00 each day, write "0 3 * * *".`);
}

function readTimeZone(value: KdlValue): string {
  const name = fields.asFilledText(value, 'timezone');
  if (isTimeZone(name)) return name;
  throw new FieldError(
    value.at,
    `${excerpt(name)} is no time zone; write one like "Europe/Berlin" or "UTC".`,
  );
}
