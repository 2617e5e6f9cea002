import type { OnNode } from '../../base/result.js';
import { shellCommand } from '../../base/text.js';

/** Where an agent's spec is kept, as results name it. With a `node`, even null, that is a cluster. */
export interface SpecPlace extends OnNode {
  busId: string;
  path: string;
}

export interface Conflict extends SpecPlace {
  status: 'generation-conflict';
  /** Null if no spec was expected. */
  expectedSha256: string | null;
  /** Null if there is no spec. */
  actualSha256: string | null;
  message: string;
}

/** The answer to a writer that has not found the spec that it expected. */
export function conflictAt(
  { busId, path, node }: SpecPlace,
  expectedSha256: string | null,
  actualSha256: string | null,
): Conflict {
  const isCluster = node !== undefined;
  const missing = isCluster ? 'is not in the cluster' : 'does not exist';
  const found = actualSha256 === null ? missing : `has the digest ${actualSha256}`;
  const other =
    expectedSha256 === actualSha256 ? 'it is a new agent of that name' : `${expectedSha256} was expected`;
  const wanted = expectedSha256 === null ? 'it was expected not to exist' : other;
  const show = shellCommand('tenure', ...(isCluster ? ['--cluster'] : []), 'agent', 'show', busId);
  return {
    status: 'generation-conflict',
    busId,
    path,
    ...(isCluster && { node }),
    expectedSha256,
    actualSha256,
    message: `${isCluster ? busId : path} ${found}, but ${wanted}. To see it as it is now: ${show}`,
  };
}
