import * as v from 'valibot';
import {
  field,
  list,
  operand,
  type Optional,
  required,
  text,
  toggle,
  type Values,
} from '../../table/fields.js';
import type { Approver } from './approval.js';
import type { Chooser } from './program.js';

function question<Asker>(describe: string): Optional<Asker> {
  const schema = v.custom<Asker>((value) => typeof value === 'function');
  return field(schema, 'a function', describe, { flag: null });
}

export const INPUT = {
  name: required(operand('<name>', 'Names the agent, its branch and its worktree')),
  task: operand('[TASK]', 'Its first prompt'),
  argv: list(
    operand(
      '[-- PROGRAM...]',
      'The program and its arguments (default: that of .tenure.kdl, else the coding agent on PATH)',
    ),
  ),
  from: text(
    'REF',
    'Start from this branch or commit (default: what the checkout is on). Its own name goes on with earlier work',
  ),
  template: text('NAME', 'Use this template of .tenure.kdl'),
  trust: toggle("Approve .tenure.kdl, and record the project as trusted in the coding agent's own settings"),
  outlive: toggle('Inside an agent: do not make that its owner'),
  wait: toggle('Wait for the turn to end, and print its answer'),
  approve: question<Approver>('Asked whether a .tenure.kdl that is new or changed may be used'),
  choose: question<Chooser>('Asked which coding agent to run, if several are on PATH'),
};

export type NewInput = Values<typeof INPUT>;
