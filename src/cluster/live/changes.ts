import type { Nomad, Request } from '../nomad/http.js';
import { keepTrying } from '../nomad/keep-trying.js';
import { AGENTS_FOLDER, CLAIMS_FOLDER, JOB_PREFIX } from '../store/names.js';

/** All that an overview is made of. */
const SOURCES: [path: string, query: Request['query']][] = [
  ['/v1/jobs', { prefix: JOB_PREFIX }],
  ['/v1/allocations', { task_states: false }],
  ['/v1/evaluations', {}],
  ['/v1/vars', { prefix: `${AGENTS_FOLDER}/` }],
  ['/v1/vars', { prefix: `${CLAIMS_FOLDER}/` }],
];

/** Calls back once it has begun, whenever an overview may have changed, and when the servers stop answering. */
export function followServers(nomad: Nomad, signal: AbortSignal, onChange: () => void): void {
  for (const [path, query] of SOURCES) {
    const poll = async (after: number): Promise<number> => {
      // Only the index is wanted, so the page is as short as can be.
      const { index } = nomad.expectOk(await nomad.send(path, { query: { ...query, per_page: 1 }, after }));
      if (index === null) throw nomad.unreachable('its answer is not what Nomad gives');
      if (index !== after) onChange();
      return Math.max(1, index);
    };
    void keepTrying(signal, poll, onChange);
  }
}
