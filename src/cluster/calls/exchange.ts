import { BUILD } from '../../base/build-info.js';
import { TenureError } from '../../base/errors.js';
import { throwIfAborted } from '../../base/time.js';
import { formatDuration } from '../../base/units.js';
import type { Handler } from '../node/context.js';
import type { HandlerName, Handlers } from '../node/handlers.js';
import { Exec, type ExecEnding } from '../nomad/exec.js';
import type { Nomad } from '../nomad/http.js';
import type { Allocation } from '../nomad/scheduler.js';
import { Silence } from '../nomad/silence.js';
import { refuseOldNode } from '../nomad/version.js';
import { NODE_COMMAND, TASK_NAME } from '../placement/job.js';
import type { Version } from '../store/entry.js';
import { BEAT_MS, describeBuild, FROM_NODE, type FromNode, lineReader, SILENCE_MS, toLine } from './lines.js';

type Parts<Name extends HandlerName> =
  Handlers[Name] extends Handler<infer Options, infer Result, infer Event, infer Input>
    ? { options: Options; result: Result; event: Event; input: Input }
    : never;
export type OptionsOf<Name extends HandlerName> = Parts<Name>['options'];
export type ResultOf<Name extends HandlerName> = Parts<Name>['result'];

export interface Hooks<Name extends HandlerName> {
  /** The next event, and the result, wait for the promise that it may give. */
  onEvent?: ((event: Parts<Name>['event']) => unknown) | undefined;
  /** Told once the request has gone out, and how to send input after it. */
  onSent?: ((send: (input: Parts<Name>['input']) => void) => void) | undefined;
  /** Reads the variable anew, for a node that asks. Null if its agent is gone. */
  reread?: (() => Promise<Version | null>) | undefined;
  /** Passed on to the node, which still answers. Default: the connection's. */
  signal?: AbortSignal | undefined;
}

/** The request never left, and the allocation may be starting or stopping: another try is safe. */
export class NotReached extends TenureError {}

/** The node or a server on the way ended the call before its answer. */
export class BrokenOff extends TenureError {}

/** Runs one handler in an allocation. `version` is what the node must have taken in before it does so. */
export async function exchange<Name extends HandlerName>(
  nomad: Nomad,
  allocation: Allocation,
  request: { operation: Name; options: OptionsOf<Name>; version?: Version },
  { onEvent, onSent, reread, signal = nomad.signal }: Hooks<Name> = {},
): Promise<ResultOf<Name>> {
  await refuseOldNode(nomad, allocation.NodeID);
  throwIfAborted(signal);
  const node = `the node ${allocation.NodeName}`;
  const exec = new Exec(nomad, allocation.ID, TASK_NAME, [...NODE_COMMAND, 'call']);
  const forget = beforeExit(() => exec.close());
  let isSent = false;
  const beats = setInterval(() => isSent && exec.write(toLine({ type: 'beat' })), BEAT_MS);
  let unfinishedEvents = 0;
  let silence: Silence;
  let abort = (): void => undefined;

  const answer = new Promise<ResultOf<Name>>((resolve, reject) => {
    const lost = (cause: string, Kind = TenureError): TenureError =>
      new Kind('runtime-unknown', `${cause}${isSent ? '; it may have carried out the request' : ''}`);
    const listen = (): Silence =>
      new Silence(SILENCE_MS, () => {
        if (unfinishedEvents > 0) silence = listen();
        else reject(lost(`${node} has been silent for ${formatDuration(SILENCE_MS)}`));
      });
    silence = listen();
    abort = () => {
      if (isSent) exec.write(toLine({ type: 'abort' }));
      else reject(new TenureError('aborted', 'The wait was aborted; the call can be repeated.'));
    };
    let delivered = Promise.resolve();
    const deliver = (event: unknown): void => {
      if ((unfinishedEvents += 1) === 1) exec.socket.pause();
      delivered = delivered.then(async () => {
        await onEvent?.(event);
        silence.heard();
        if ((unfinishedEvents -= 1) === 0) exec.socket.resume();
      });
      delivered.catch(reject);
    };
    const hear = (message: FromNode): void => {
      if (message.type === 'event') deliver(message.event);
      else if (message.type === 'reread')
        reread?.().then((version) => exec.write(toLine({ type: 'version', version })), reject);
      else if (message.type === 'result') resolve(delivered.then(() => message.result));
      else if (message.type === 'failure') reject(new TenureError(message.code, message.message));
      else if (message.type === 'hello' && message.protocol !== BUILD.clusterProtocol)
        reject(
          new TenureError(
            'node-unfit',
            `${node} has ${describeBuild(message.version, message.protocol ?? null)}, and this is ${describeBuild()}; use one build on both`,
          ),
        );
      else if (message.type === 'hello') {
        isSent = true;
        exec.write(
          toLine({
            type: 'call',
            protocol: BUILD.clusterProtocol,
            version: null,
            ...request,
            options: request.options as object,
          }),
        );
        onSent?.((input) => exec.write(toLine({ type: 'input', input })));
      }
    };
    const take = lineReader(FROM_NODE, hear, (what) => reject(lost(`${node} has sent ${what}`)));
    exec.on('output', (bytes) => (silence.heard(), take(bytes)));
    exec.on('end', (ending) =>
      reject(
        isSent
          ? lost(`the connection to ${node} broke off (${ending.cause})`, BrokenOff)
          : whyUngreeted(node, ending),
      ),
    );
  });
  signal?.addEventListener('abort', abort);
  return answer.finally(() => {
    signal?.removeEventListener('abort', abort);
    silence.end();
    clearInterval(beats);
    forget();
    exec.close();
  });
}

function whyUngreeted(node: string, { hasExited, cause, refusal }: ExecEnding): TenureError {
  if (refusal) return refusal;
  if (hasExited || /executable file not found|could not be found|fork\/exec/.test(cause))
    return new TenureError(
      'node-unfit',
      `${node} cannot run tenure ${BUILD.version} (${cause}); install it on its client's PATH`,
    );
  return new NotReached('runtime-unknown', `${node} cannot be reached (Nomad: ${cause})`);
}

/* Nomad does not tell a node that its caller has gone. Until the node finds that out, it goes on with the request. */

// They share one listener, since Node warns of more than ten.
const closers = new Set<() => void>();
const closeAll = (): void => closers.forEach((close) => close());

/** Has `close` called if this process exits first. Gives the function that undoes that. */
function beforeExit(close: () => void): () => void {
  if (closers.size === 0) process.on('exit', closeAll);
  closers.add(close);
  return () => {
    closers.delete(close);
    if (closers.size === 0) process.off('exit', closeAll);
  };
}
