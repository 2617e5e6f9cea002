import { defineOperation } from '../table/operation.js';
import { readInput } from './bundle.js';
import { SPEC_SOURCE } from './fields.js';

export interface Digest {
  status: 'ok';
  kind: 'spec' | 'bundle';
  sha256: string;
}

export default defineOperation({
  summary: 'Print the SHA-256 of a spec or a bundle',
  effect: 'reads',
  onCluster: 'no-site',
  input: SPEC_SOURCE,

  async run(input, { signal }): Promise<Digest> {
    const { sha256 } = await readInput(input, signal);
    return { status: 'ok', kind: input.bundle === undefined ? 'spec' : 'bundle', sha256 };
  },
});
