import * as v from 'valibot';
import { field, text } from '../table/fields.js';

export const UNIT_NAME = text('NAME', 'Call the unit tenure-NAME.service, for a second catalog or host');

// An empty one, as from an unset variable, would tell nobody and never fail.
export const NOTIFY = field(
  v.pipe(v.string(), v.regex(/\S/)),
  'a shell command',
  'Run this, with JSON on its input, when an agent needs you, ends a turn or fails',
  { value: 'COMMAND' },
);
