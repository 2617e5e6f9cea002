import type { RenderSeal } from '../../runtime/record.js';
import { messageOf, tolerate } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import type { Agent } from '../../spec/types.js';
import type { Sources } from '../render/operands.js';
import { type FileState, readRegularFile } from '../render/paths.js';

/** What a launch was rendered from. A program reads those files at its start, so a change needs a restart. */
export function sealRender(agent: Agent, sources: Sources): RenderSeal {
  return {
    digest: digestOfRender(agent),
    sources: [...sources].map(([path, file]) => [path, digestOfSource(file)]),
  };
}

export function describeRenderDrift(agent: Agent, { digest, sources }: RenderSeal): string | null {
  if (digest !== digestOfRender(agent)) return 'its render has changed since it was launched';
  for (const [path, sealed] of sources) {
    try {
      if (digestOfSource(tolerate(['ENOTDIR'], () => readRegularFile(path))) !== sealed)
        return `${path}, which its render copies, has changed since it was launched`;
    } catch (error) {
      return `${path}, which its render copies, cannot be read: ${messageOf(error)}`;
    }
  }
  return null;
}

function digestOfRender({ render }: Agent): string {
  return sha256(JSON.stringify(render.map((directive) => ({ ...directive, at: undefined }))));
}

function digestOfSource(file: FileState | undefined): string {
  return file ? sha256(file.bytes) : '';
}
