import { BACKENDS } from '../backends.js';
import { Refused, unsupported } from '../keeper/protocol.js';
import { serveAsKeeper } from '../keeper/serve.js';
import { pickUp } from './pick-up.js';
import { PipeMaker, type PipeReader } from './pipes.js';
import { spawnExecTask } from './spawn.js';

const readers = new Map<string, PipeReader>();
let pipes: PipeMaker | undefined;

function keep(tag: string, reader: PipeReader): void {
  readers.set(tag, reader);
  void reader.ended.then(() => readers.delete(tag));
}

serveAsKeeper(BACKENDS.exec, {
  spawn(plan, onExit) {
    pipes ??= new PipeMaker(plan.keeperTag);
    const pipe = pipes.make(plan.site, plan.tag, plan.environment.PATH);
    return spawnExecTask(plan, pipe, (reader) => keep(plan.tag, reader), onExit);
  },

  handle(_client, message, keeper) {
    if (message.type !== 'pick-up') throw unsupported(message.type);
    if (!keeper.hasRoom()) throw new Refused({ code: 'failed', message: 'the keeper is full' });
    const reader = readers.has(message.tag) ? undefined : pickUp(keeper.identity, message);
    if (reader) {
      keep(message.tag, reader);
      keeper.countAsTask(reader.ended);
    }
    return {};
  },

  finish() {
    pipes?.removeSpares();
    return Promise.all([...readers.values()].map(({ ended }) => ended));
  },
});
