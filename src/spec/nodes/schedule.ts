import type { KdlNode, KdlValue } from '../kdl/tree.js';
import type { ParsedAgent } from '../parsed.js';
import * as fields from './fields.js';
import { FieldError } from './fields.js';

export function readSchedule(node: KdlNode, agent: ParsedAgent): void {
  const example = 'schedule "0 3 * * *" prompt="..."';
  const given = fields.checkShape(node, {
    example,
    values: [1, 1],
    properties: ['prompt', 'timezone', 'if'],
  });
  const textOf = (name: string): string | null => {
    const entry = given.get(name);
    return entry ? fields.asFilledText(entry, name) : null;
  };
  const cron = fields.asFilledText(node.values[0] as KdlValue, 'The schedule');
  const prompt = textOf('prompt');
  if (prompt === null) throw new FieldError(node.at, `"schedule" needs a prompt; write ${example}.`);
  (agent.schedules ??= []).push({
    cron,
    prompt,
    timezone: textOf('timezone'),
    condition: textOf('if'),
    at: node.at,
  });
}
