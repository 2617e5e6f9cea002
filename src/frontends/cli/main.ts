import { basename } from 'node:path';
import { dispatch } from './dispatch.js';
import { flushOutput } from './output.js';

// If the event loop ever ran dry before a result, that must not pass for success.
process.exitCode = 1;
// Through dist/st2.cjs, or a link named st2.
const isRunAsSt2 = /^st2(\.cjs)?$/.test(basename(process.argv[1] ?? ''));
const start = isRunAsSt2
  ? async (words: string[]) => (await import('../st2/main.js')).runAsSt2(words, dispatch)
  : dispatch;
void start(process.argv.slice(2)).then(async (exitCode) => {
  const isDelivered = await flushOutput();
  process.exit(isDelivered ? exitCode : exitCode || 1);
});
