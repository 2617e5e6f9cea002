import { dirname, join } from 'node:path';
import type { Adapter, Call, Kit, McpServer } from '../../adapters/adapter.js';
import { builtFile } from '../../base/build-info.js';
import { errnoOf, messageOf, TenureError } from '../../base/errors.js';
import { makeFolder, replaceFile, textIfPresent } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { ensureHostFolder, hostPath } from '../../catalog/paths.js';
import type { GateHold } from '../../runtime/observe/hold.js';
import type { Pairs } from '../../spec/types.js';
import type { Unadapted } from './context.js';

/** It learns from the task's variables whom it acts for, so no text of the user's goes into a setting. */
function ownMcpServer(): McpServer {
  return {
    name: 'tenure',
    command: process.execPath,
    args: [builtFile('tenure.cjs'), 'mcp'],
    variables: ['CATALOG', 'TENURE_HOST', 'ST_AGENT', 'XDG_STATE_HOME'],
  };
}

function kitFor({ site, task, cwd, isDryRun }: Unadapted, { name: program, lacks }: Adapter): Kit {
  const folder = hostPath(site, 'adapters', program);
  return {
    folder,
    cwd,
    mcp: task.mcp && !lacks.mcp ? ownMcpServer() : undefined,
    file(name, text) {
      const path = join(folder, `${sha256(text).slice(0, 12)}-${name}`);
      if (isDryRun || textIfPresent(path) === text) return path;
      ensureHostFolder(site);
      makeFolder(dirname(path));
      replaceFile(path, text);
      return path;
    },
  };
}

/** What an adapter's code gives one launch. `isUnlisted` tells whether the program's help lacks a flag. */
export async function equip(
  launch: Unadapted,
  adapter: Adapter,
  call: Call,
  isUnlisted: (flag: string) => Promise<boolean>,
  shownHelp: string,
): Promise<{ words: string[]; variables: Pairs } | { hold: GateHold }> {
  const kit = kitFor(launch, adapter);
  try {
    const { options = [], variables = [] } = adapter.equip?.(call, kit) ?? {};
    const words: string[] = [];
    for (const option of options) {
      const flag = option[0]?.replace(/=.*/s, '') ?? '';
      if (!(await isUnlisted(flag))) words.push(...option);
      else if (kit.mcp)
        throw new TenureError('io', `mcp #true needs ${flag}, but ${shownHelp} fails, or does not list it`);
    }
    return { words, variables };
  } catch (error) {
    if (errnoOf(error) === undefined && !(error instanceof TenureError)) throw error;
    return { hold: { code: 'io', message: messageOf(error) } };
  }
}
