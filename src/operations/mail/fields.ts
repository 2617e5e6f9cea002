import { ACTOR, OPEN_TIMEOUT } from '../table/common-fields.js';
import { INTERNAL, operand, required, text, toggle } from '../table/fields.js';

export const ACTING = {
  as: ACTOR,
  allowFlat: toggle("As st2 does, take any name for a guest's in a folder that is no catalog", INTERNAL),
};

export const OWNER = { id: operand('[id]', 'Whose files (default: --as, else $ST_AGENT)'), ...ACTING };

export const FILE_NAME = required(operand('<NAME>', "The file's name, as the listing gives it"));

export const OWNED_FILE = { ...OWNER, filename: FILE_NAME };

export const DRAFT = {
  body: required(text('TEXT', 'The text', { flag: null })),
  subject: text('TEXT', 'One line'),
  wait: toggle('Wait for a reply, and print it'),
  timeoutMs: OPEN_TIMEOUT,
};
