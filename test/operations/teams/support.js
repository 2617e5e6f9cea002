import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { until } from '../../support/processes.js';
import { CLI, spec } from '../../support/sandbox.js';
import { sleeper } from '../work/project.js';

export const ownedBy = (owner) => `owner "dev3.${owner}"`;
export const busIds = (rows) => rows.map(({ busId }) => busId.slice('dev3.'.length));
export const isDeclared = (box, name) => fs.existsSync(box.seat(name, 'agent.kdl'));

export function publish(box, name, ...nodes) {
  const over = isDeclared(box, name) ? ['--expect-sha256', box.digest(name)] : ['--expect-absent'];
  return box.json(['agent', 'publish', '--spec', '-', ...over], { input: spec(name, sleeper, ...nodes) });
}

/** root owns mid and side, and mid owns leaf. Gives their pids once they run. */
export async function plantTree(box, ...nodes) {
  const owners = { root: [], mid: [ownedBy('root')], side: [ownedBy('root')], leaf: [ownedBy('mid')] };
  for (const [name, owner] of Object.entries(owners)) box.declare(name, sleeper, ...owner, ...nodes);
  await box.upOnce();
  return Promise.all(Object.keys(owners).map((name) => box.pid(name)));
}

/** Calls the MCP tools as that agent. */
export async function toolsOf(box, name) {
  const client = new Client({ name: 'test', version: '1' });
  const env = { ...box.env, ST_AGENT: `dev3.${name}` };
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], env }));
  onTestFinished(() => client.close());
  // As a program does. It fails if a tool's schema cannot be written as JSON.
  await client.listTools();
  async function call(tool, input = {}) {
    const { content, isError } = await client.callTool({ name: tool, arguments: input });
    const [{ text }] = content;
    return text.startsWith('{') ? { ...JSON.parse(text), isError } : { isError, text };
  }
  return Object.assign(call, {
    names: async () => (await client.listTools()).tools.map((tool) => tool.name),
    /** Waits for longer than one call does. */
    outcome: (helper) =>
      until(async () =>
        [await call('helper_wait', { name: helper })].find(({ status }) => status !== 'working'),
      ),
  });
}

/** Runs a script inside an agent's launch, for as long as that lives. Its spec must have the task `SHELL`. */
export const SHELL = `exec "shell" { command "while :; do for f in $TENURE_SEAT/job-*.sh; do [ -e $f ] || continue; mv $f $f.run; sh $f.run > $f.tmp 2>&1; echo exit $? >> $f.tmp; mv $f.tmp $f.out; done; sleep 0.05; done" }`;

let jobs = 0;
export function runInside(box, name, script) {
  const path = box.write(box.seat(name, `job-${(jobs += 1)}.sh`), script);
  return until(() => box.read(`${path}.out`), `${name} to run ${script}`);
}
