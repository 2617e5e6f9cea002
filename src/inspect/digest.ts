import { asResult, type Failure } from '../base/result.js';
import { readSpecInput } from '../lifecycle/spec-input.js';

export interface Digest {
  schema: 'tenure.agent-digest.v1';
  status: 'ok';
  kind: 'spec' | 'bundle';
  sha256: string;
}

export type DigestResult = Digest | Failure<'tenure.agent-digest.v1'>;

export function digest(options: { specFile?: string | undefined }): Promise<DigestResult> {
  return asResult('tenure.agent-digest.v1', async () => {
    return { status: 'ok', kind: 'spec', sha256: (await readSpecInput(options)).sha256 };
  });
}
