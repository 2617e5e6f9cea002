import { asResult, type Failure } from '../../base/result.js';
import { readInput } from './bundle.js';
import { SPEC_SOURCE } from './fields.js';
import type { Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';

export interface Digest {
  schema: 'tenure.agent-digest.v1';
  status: 'ok';
  kind: 'spec' | 'bundle';
  sha256: string;
}

export type DigestResult = Digest | Failure<'tenure.agent-digest.v1'>;

function digest(input: Values<typeof SPEC_SOURCE>, { signal }: Context): Promise<DigestResult> {
  return asResult('tenure.agent-digest.v1', async () => {
    const { sha256 } = await readInput(input, signal);
    return { status: 'ok', kind: input.bundle === undefined ? 'spec' : 'bundle', sha256 };
  });
}

export default defineOperation({
  summary: 'Print the SHA-256 of a spec or a bundle',
  effect: 'reads',
  onCluster: 'no-site',
  input: SPEC_SOURCE,
  run: digest,
});
