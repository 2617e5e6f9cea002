import { EventEmitter, once } from 'node:events';
import { BUILD } from '../../base/build-info.js';
import { TenureError } from '../../base/errors.js';
import { toFailure } from '../../base/result.js';
import { pollDelayMs, sleep } from '../../base/time.js';
import { formatDuration } from '../../base/units.js';
import type { Site } from '../../catalog/paths.js';
import { findSupervisor } from '../../runtime/observe/supervisor-claim.js';
import {
  BEAT_MS,
  describeBuild,
  type FromNode,
  lineReader,
  SILENCE_MS,
  TO_NODE,
  toLine,
  type ToNode,
} from '../calls/lines.js';
import { Silence } from '../nomad/silence.js';
import type { Version } from '../store/entry.js';
import type { Context } from './context.js';
import { type HandlerName, HANDLERS } from './handlers.js';
import { takeIn } from './mirror.js';
import { type Self, siteOf } from './self.js';

// A supervisor starts just after its claim, and a command may be quicker.
const SUPERVISOR_START_MS = 8000;
// For a handler that takes no signal.
const ORPHANED_GRACE_MS = 5000;

type Call = Extract<ToNode, { type: 'call' }>;

/** Answers one call on the standard streams. */
export async function serveCall(self: Self): Promise<number> {
  const { stdin, stdout } = process;
  const over = new AbortController();
  const hangUp = (): void => {
    over.abort();
    setTimeout(() => process.exit(1), ORPHANED_GRACE_MS);
  };
  const send = (message: FromNode): Promise<void> =>
    new Promise((resolve) => stdout.write(toLine(message), () => resolve()));
  stdout.on('error', hangUp);
  stdin.on('end', hangUp).on('error', hangUp);
  setInterval(() => void send({ type: 'beat' }), BEAT_MS);
  // Nomad keeps the streams open when a caller is killed or cut off. One that was only paused reads this later.
  const silence = new Silence(SILENCE_MS, () => {
    const message = `the node ${self.node.name} heard nothing from this command for ${formatDuration(SILENCE_MS)} and gave it up; it may have carried out the request`;
    void send({ type: 'failure', code: 'aborted', message });
    hangUp();
  });
  stdin.on('data', () => silence.heard());

  const versions = new EventEmitter<{ read: [Version | null] }>();
  const early: unknown[] = [];
  let takeInput = (input: unknown): void => void early.push(input);
  const called = new Promise<Call>((resolve) => {
    const take = (message: ToNode): void => {
      if (message.type === 'call') resolve(message);
      else if (message.type === 'abort') over.abort();
      else if (message.type === 'version') versions.emit('read', message.version);
      else if (message.type === 'input') takeInput(message.input);
    };
    stdin.on(
      'data',
      lineReader(TO_NODE, take, (what) => {
        const message = `the node ${self.node.name}, which has ${describeBuild()}, got ${what}; use one build on both`;
        void send({ type: 'failure', code: 'node-unfit', message });
        hangUp();
      }),
    );
  });
  await send({ type: 'hello', version: BUILD.version, protocol: BUILD.clusterProtocol });
  const call = await Promise.race([called, once(stdin, 'close').then(() => undefined)]);
  if (!call) return 1;

  const { version } = call;
  const site = siteOf(self, { ...self, host: version?.record.host ?? '' });
  const context: Context<unknown, unknown> = {
    self,
    site,
    version: () => {
      if (version) return version;
      throw new TenureError('internal', `${call.operation} needs the agent's variable.`);
    },
    reread: async () => {
      void send({ type: 'reread' });
      return (await once(versions, 'read', { signal: over.signal }))[0] as Version | null;
    },
    signal: over.signal,
    emit: (event) => send({ type: 'event', event }),
    onInput: (listener) => {
      takeInput = listener;
      for (const input of early.splice(0)) takeInput(input);
    },
  };
  try {
    if (!Object.hasOwn(HANDLERS, call.operation))
      throw new TenureError('node-unfit', `This node has no call ${call.operation}.`);
    if (version?.record.incarnation === self.incarnation) {
      await takeIn(site, self.busId, version, context.reread);
      await awaitSupervisor(site);
    }
    const handle = HANDLERS[call.operation as HandlerName] as (
      options: unknown,
      context: unknown,
    ) => Promise<object>;
    await send({ type: 'result', result: await handle(call.options, context) });
  } catch (error) {
    const { code, message } = toFailure('', error);
    await send({ type: 'failure', code, message });
  }
  return 0;
}

/** If none comes, the operation says what that means for it. */
async function awaitSupervisor(site: Site): Promise<void> {
  const startMs = performance.now();
  while (!findSupervisor(site) && performance.now() - startMs < SUPERVISOR_START_MS)
    await sleep(pollDelayMs(performance.now() - startMs));
}
