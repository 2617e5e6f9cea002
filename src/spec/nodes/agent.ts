import { COMPACT_TASK_NAME } from '../defaults.js';
import { errorAt } from '../diagnostics.js';
import type { KdlNode, KdlValue } from '../kdl/tree.js';
import { pluginVariable } from '../names.js';
import type { ParsedAgent, ParsedTask } from '../parsed.js';
import { excerpt } from '../quote.js';
import { reasonProblem } from '../reason.js';
import type { Diagnostic, Position } from '../types.js';
import { collect, readBlock, type Vocabulary } from './block.js';
import { equipToDelegate, readDelegate } from './delegate.js';
import * as fields from './fields.js';
import { FieldError } from './fields.js';
import { readLimits } from './limits.js';
import { OVERNIGHT_READERS } from './overnight.js';
import { RENDER_NODES } from './render.js';
import { readResource } from './resource.js';
import { readRestart } from './restart.js';
import { MOST_SCHEDULES } from './schedule.js';
import { readProgram, readTask, REPEATABLE_SETTINGS, SETTING_READERS } from './task.js';
import { findIntended } from './typos.js';
import { readPorts, readWorkspace } from './workspace.js';

export const AGENT_NODES: Vocabulary<ParsedAgent> = {
  where: 'in an agent',
  repeatable: ['pty', 'exec', 'resource', 'plugin', 'meta', 'port', 'schedule', ...REPEATABLE_SETTINGS],
  most: { schedule: MOST_SCHEDULES },
  foreign: ['harness', 'model', 'persona', 'permissions', 'transport', 'strategy'],
  readers: {
    ...SETTING_READERS,
    ...OVERNIGHT_READERS,
    identity: (node, agent) => readIdPart(agent, () => (agent.identity = fields.readName(node))),
    host: (node, agent) => readIdPart(agent, () => (agent.host = fields.readName(node))),
    name: (node, agent) => (agent.name = fields.readText(node)),
    description: (node, agent) => (agent.description = fields.readText(node)),
    role: (node, agent) => (agent.role = fields.readText(node)),
    supervisor: (node, agent) => (agent.supervisor = fields.readLocated(node)),
    owner: (node, agent) => (agent.owner = fields.readLocated(node)),
    delegate: readDelegate,
    type: checkType,
    workspace: readWorkspace,
    setup: (node, agent) => (agent.setup = fields.readLocated(node)),
    teardown: (node, agent) => (agent.teardown = fields.readLocated(node)),
    check: (node, agent) => (agent.check = fields.readLocated(node)),
    port: readPorts,
    trust: (node, agent) => (agent.trust = fields.readFlag(node)),
    command: readCompactTask,
    argv: readCompactTask,
    pty: (node, agent, issues) => agent.tasks.push(readTask(node, 'pty', issues)),
    exec: (node, agent, issues) => agent.tasks.push(readTask(node, 'exec', issues)),
    retired: readState,
    'desired-state': readState,
    resource: (node, agent) => (agent.resources ??= []).push(readResource(node)),
    plugin: readPlugin,
    meta: readMeta,
    restart: (node, agent, issues) => (agent.restart = readRestart(node, issues)),
    limits: readLimits,
    render(node, agent, issues) {
      readBlock(node, RENDER_NODES, (agent.render = []), issues);
      fields.checkShape(node, { example: 'render { file "destination" "text" }', block: true });
    },
    ding(node, agent) {
      fields.checkShape(node, { example: 'ding alone' });
      agent.ding = true;
    },
  },
};

export function readAgent(node: KdlNode): ParsedAgent {
  const agent: ParsedAgent = { tasks: [], at: node.at };
  const issues: Diagnostic[] = [];
  collect(issues, () =>
    fields.checkShape(node, { example: 'agent "name" { ... }', values: [0, 1], block: true }),
  );
  readBlock(node, AGENT_NODES, agent, issues);
  const [argument] = node.values;
  if (argument) collect(issues, () => readArgument(argument, agent));
  collect(issues, () => equipToDelegate(agent));

  if (!triesToRun(node))
    issues.push(
      errorAt(node.at, 'This agent has nothing to run; add command "..." or argv "...".', 'not-runnable'),
    );
  agent.tasks = dropRepeats(agent.tasks, issues, taskName, (task) => [
    task.at,
    `The task name ${excerpt(taskName(task))} is given twice; rename one.`,
  ]);
  checkRepeatedNames(node, agent, issues);
  if (issues.length > 0) agent.issues = issues;
  return agent;
}

/** An `identity` child wins, and then the argument is only a label. */
function readArgument(argument: KdlValue, agent: ParsedAgent): void {
  if (agent.identity) fields.asText(argument, 'The label');
  else readIdPart(agent, () => (agent.identity = fields.asName(argument, 'The identity')));
}

function readIdPart(agent: ParsedAgent, read: () => void): void {
  try {
    read();
  } catch (error) {
    agent.idUnreadable = true;
    throw error;
  }
}

/** A command that is there but wrong, or misspelt, has its own error. */
function triesToRun(agent: KdlNode): boolean {
  const isProgram = (node: KdlNode): boolean => findIntended(node.name, ['command', 'argv']) !== undefined;
  return agent.children.some(
    (node) => isProgram(node) || (findIntended(node.name, ['pty', 'exec']) && node.children.some(isProgram)),
  );
}

function taskName(task: ParsedTask): string {
  return task.name ?? COMPACT_TASK_NAME;
}

function checkRepeatedNames(node: KdlNode, agent: ParsedAgent, issues: Diagnostic[]): void {
  dropRepeats(
    node.children.filter(({ name, values }) => name === 'resource' && typeof values[0]?.value === 'string'),
    issues,
    ({ values }) => String(values[0]?.value),
    ({ at }, name) => [at, `The resource name ${excerpt(name)} is given twice; rename one.`],
  );
  dropRepeats(
    agent.plugins ?? [],
    issues,
    ({ name }) => pluginVariable(name),
    ({ at }, variable) => [at, `An earlier plugin already sets $${variable}; remove or rename one.`],
  );
}

function dropRepeats<Item>(
  items: Item[],
  issues: Diagnostic[],
  keyOf: (item: Item) => string,
  describe: (repeat: Item, key: string) => [Position, string],
): Item[] {
  const firsts = new Map<string, Item>();
  for (const item of items) {
    const key = keyOf(item);
    if (firsts.has(key)) issues.push(errorAt(...describe(item, key)));
    else firsts.set(key, item);
  }
  return [...firsts.values()];
}

function checkType(node: KdlNode): void {
  const entry = fields.onlyValue(node, '"service"');
  const type = fields.asText(entry, 'type');
  if (type !== 'service')
    throw new FieldError(entry.at, `Unknown type ${excerpt(type)}; write "service".`, 'unknown-type');
}

function readCompactTask(node: KdlNode, agent: ParsedAgent): void {
  const earlier = agent.tasks.find((task) => task.name === undefined);
  agent.tasks.push({ kind: 'pty', program: readProgram(node, earlier?.program), at: node.at });
}

function readState(node: KdlNode, agent: ParsedAgent): void {
  if (agent.desiredState)
    throw new FieldError(node.at, 'An agent has either retired or desired-state; keep one.');
  if (node.name === 'retired') {
    agent.desiredState = fields.readFlag(node) ? 'retired' : 'running';
    return;
  }
  const example = 'desired-state "suspended" reason="..."';
  const reason = fields.checkShape(node, { example, values: [1, 1], properties: ['reason'] }).get('reason');
  agent.desiredState = fields.asChoice(node.values[0] as KdlValue, node.name, [
    'running',
    'suspended',
    'retired',
  ]);
  if (!reason) return;
  if (agent.desiredState === 'running')
    throw new FieldError(reason.at, '"running" takes no reason; remove it.');
  const text = fields.asText(reason, 'The reason');
  const problem = reasonProblem(text);
  if (problem) throw new FieldError(reason.at, `The reason ${problem}; reword or remove it.`);
  agent.desiredStateReason = text;
}

function readPlugin(node: KdlNode, agent: ParsedAgent): void {
  const example = 'plugin "name", or plugin "name" path="folder"';
  const path = fields.checkShape(node, { example, values: [1, 1], properties: ['path'] }).get('path');
  const name = fields.asName(node.values[0] as KdlValue, 'The plugin name').text;
  (agent.plugins ??= []).push({ name, path: path ? fields.asFilledText(path, 'path') : null, at: node.at });
}

/** Free-form, so nothing here is an error. Of several managers "nix" wins, as it forbids edits. */
function readMeta(node: KdlNode, agent: ParsedAgent): void {
  for (const child of node.children) {
    const manager = child.name === 'managed-by' ? child.values[0]?.value : undefined;
    if (typeof manager === 'string' && agent.managedBy !== 'nix') agent.managedBy = manager;
  }
}
