import fs from 'node:fs';
import * as v from 'valibot';
import { ifPresent } from '../base/errors.js';
import { withDescriptor } from '../base/files.js';
import { asShape, parseJsonObject } from '../base/json.js';

// It holds the model's instructions, which fill some pages.
const MOST_BYTES = 1024 * 1024;

const HEADING = v.object({
  type: v.literal('session_meta'),
  payload: v.object({
    cwd: v.string(),
    /** A fork's transcript has only what was said since. The rest is the start of another. */
    history_base: v.nullish(v.object({ thread_id: v.string(), end_byte_offset: v.number() })),
  }),
});

/** The first line of one of Codex's transcripts. Undefined if the file is gone, or starts in another way. */
export function readHeading(transcript: string): v.InferOutput<typeof HEADING>['payload'] | undefined {
  const buffer = Buffer.allocUnsafe(MOST_BYTES);
  const flags = fs.constants.O_RDONLY | fs.constants.O_NONBLOCK;
  const bytes = buffer.subarray(
    0,
    ifPresent(() => withDescriptor(transcript, flags, (fd) => fs.readSync(fd, buffer))) ?? 0,
  );
  return asShape(HEADING, parseJsonObject(bytes.toString('utf8', 0, bytes.indexOf('\n') + 1)))?.payload;
}
