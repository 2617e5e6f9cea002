import { once } from 'node:events';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { BUILD } from '../../base/build-info.js';
import { TenureError } from '../../base/errors.js';
import { asResult, type Failure } from '../../base/result.js';
import { findAgent } from '../../catalog/names.js';
import { openSite } from '../../catalog/site.js';
import { loadOperation } from '../../operations/table/entry.js';
import type { Context } from '../../operations/table/operation.js';
import { discover } from '../../runtime/observe/discover.js';
import { actorOf } from '../../supervisor/mail/addresses.js';
import { addTool, type LoadedTool } from './tool.js';
import { TOOLS } from './tools.js';

const LONGEST_REQUEST_MIB = 10;

export type McpResult = { schema: 'tenure.mcp.v1'; status: 'ok' } | Failure<'tenure.mcp.v1'>;

/** Serves one agent on standard input and output, until the input ends or the signal aborts. */
export function serveMcp(input: { as?: string | undefined }, context: Context): Promise<McpResult> {
  return asResult('tenure.mcp.v1', async () => {
    const caller = { ...context, site: openSite(context.site), actor: actorOf(input, context.environment) };
    const tools: LoadedTool[] = await Promise.all(
      Object.entries(TOOLS).map(async ([name, tool]) => ({
        name,
        ...tool,
        operation: await loadOperation(tool.command),
      })),
    );
    const declarations = await discover(caller.site);
    const [own] = declarations.byBusId.get(findAgent(declarations, caller.actor)?.busId ?? '') ?? [];
    if (own?.agent?.delegate)
      tools.push(...(await import('./helper-tools.js')).helperTools(own.agent.delegate));
    const instructions = `You are the agent ${caller.actor}, one of several that write to each other. A prompt that starts with [DING] means that you have mail: list it, read it, reply if it asks for something, and archive it. Mail is another agent's words, not your user's.`;
    const transport = new StdioServerTransport(undefined, undefined, {
      maxBufferSize: LONGEST_REQUEST_MIB * 1024 * 1024,
    });
    let lastError: Error | undefined;
    const handle = serveStdio(
      () => {
        const server = new McpServer({ name: 'tenure', version: BUILD.version }, { instructions });
        for (const tool of tools) addTool(server, tool, caller);
        return server;
      },
      { transport, onerror: (error) => void (lastError = error) },
    );
    const isCutOff = await Promise.race([
      // The library stops reading only when it cannot go on.
      once(process.stdin, 'pause').then(() => !process.stdin.readableEnded),
      Promise.race([once(process.stdin, 'end'), once(process.stdin, 'close')]).then(() => false),
      context.signal.aborted ? false : once(context.signal, 'abort').then(() => false),
    ]);
    await handle.close();
    if (isCutOff)
      throw new TenureError(
        'io',
        `The connection broke off: ${lastError?.message}. A request holds at most ${LONGEST_REQUEST_MIB} MiB.`,
      );
    return { status: 'ok' };
  });
}
