import { isRunAsSt2 } from '../st2/name.js';
import { dispatch } from './dispatch.js';
import { flushOutput } from './output.js';

// If the event loop ever ran dry before a result, that must not pass for success.
process.exitCode = 1;
const start = isRunAsSt2()
  ? async (words: string[]) => (await import('../st2/main.js')).runAsSt2(words, dispatch)
  : dispatch;
void start(process.argv.slice(2)).then(async (exitCode) => {
  const isDelivered = await flushOutput();
  process.exit(isDelivered ? exitCode : exitCode || 1);
});
