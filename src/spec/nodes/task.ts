import type { KdlNode, KdlValue } from '../kdl/tree.js';
import { MIN_LOG_LIMIT_BYTES } from '../limits.js';
import type { ParsedTask, TaskSettings } from '../parsed.js';
import { excerpt } from '../quote.js';
import type { Diagnostic, FirstSignal, Pairs, Program, TaskKind } from '../types.js';
import { collect, isFirst, type NodeReader, readBlock, type Vocabulary } from './block.js';
import * as fields from './fields.js';
import { FieldError } from './fields.js';

/** Allowed in a task, and in an agent as the default for its tasks. */
export const SETTING_READERS: Record<string, NodeReader<TaskSettings>> = {
  env: readEnv,
  'env-file': (node, settings) => (settings.envFiles ??= []).push(fields.readLocated(node)),
  'require-env': readRequiredNames,
  keep: (node, settings) => (settings.keep = fields.readFlag(node)),
  lifecycle: (node, settings) => (settings.lifecycle = fields.readChoice(node, ['service', 'adopt-only'])),
  'stop-grace': (node, settings) => (settings.stopGraceMs = fields.readDurationMs(node)),
  'stop-signal': (node, settings) => (settings.stopSignal = readSignal(node)),
  adapter: (node, settings) => (settings.adapter = fields.readLocated(node)),
  conversation: (node, settings) => (settings.conversation = fields.readChoice(node, ['resume', 'fresh'])),
  mcp: (node, settings) => (settings.mcp = fields.readFlag(node)),
  'log-limit': (node, settings) =>
    (settings.logLimitBytes = fields.readSize(node, '"10MiB"', MIN_LOG_LIMIT_BYTES)),
};

export const REPEATABLE_SETTINGS = ['env-file', 'require-env'];

export const TASK_NODES: Vocabulary<ParsedTask> = {
  where: 'in a task',
  repeatable: REPEATABLE_SETTINGS,
  readers: {
    ...SETTING_READERS,
    id: (node, task) => (task.id = fields.readName(node)),
    command: (node, task) => (task.program = readProgram(node, task.program)),
    argv: (node, task) => (task.program = readProgram(node, task.program)),
    cwd: (node, task) => (task.cwd = fields.readLocated(node)),
    tags: (node, task) => (task.tags = readTags(node)),
    // As a mere warning, it would let the task run with no limit.
    limits(node) {
      throw new FieldError(node.at, 'limits are for the whole agent; move them out of the task.');
    },
  },
};

/** A `pty` or `exec` node. Its children are checked even if its name is of no use. */
export function readTask(node: KdlNode, kind: TaskKind, issues: Diagnostic[]): ParsedTask {
  const task: ParsedTask = { kind, at: node.at };
  readBlock(node, TASK_NODES, task, issues);
  const example = `${kind} "name" { command "..." }`;
  const [name] = node.values;
  if (!name) throw new FieldError(node.at, `This task has no name; write ${example}.`, 'unknown-task-kind');
  fields.checkShape(node, { example, values: [1, 1], block: true });
  task.name = fields.asName(name, 'The task name').text;
  return task;
}

/** A `command` or `argv` node. */
export function readProgram(node: KdlNode, earlier: Program | undefined): Program {
  if (earlier) throw new FieldError(node.at, 'A task has either command or argv; keep one.');
  if (node.name === 'command') {
    const [, second] = node.values;
    if (second) throw new FieldError(second.at, 'command takes one string; join the words, or use argv.');
    return { command: fields.readLocated(node).text };
  }
  fields.checkShape(node, { example: 'argv "program" "argument"', values: [1, Infinity] });
  return {
    argv: node.values.map((entry, index) =>
      index === 0 ? fields.asFilledText(entry, 'The program') : fields.asText(entry, 'An argument'),
    ),
  };
}

const FIRST_SIGNALS: FirstSignal[] = ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2'];

/** As `kill` does, it takes a name in any case, with or without SIG. */
function readSignal(node: KdlNode): FirstSignal {
  const values = node.values.map((entry) => {
    const name = String(entry.value)
      .toUpperCase()
      .replace(/^(SIG)?/, 'SIG');
    return FIRST_SIGNALS.some((known) => known === name) ? { ...entry, value: name } : entry;
  });
  return fields.readChoice({ ...node, values }, FIRST_SIGNALS);
}

function readTags(node: KdlNode): Pairs {
  const tags = fields.checkShape(node, { example: 'tags name="value"', properties: 'any' });
  return [...tags].map(([name, entry]) => [name, fields.asText(entry, `The tag ${excerpt(name)}`)]);
}

function readEnv(block: KdlNode, settings: TaskSettings, issues: Diagnostic[]): void {
  const env: Pairs = [];
  const firstLines = new Map<string, number>();
  for (const node of block.children) {
    const value = isFirst(node, firstLines, issues) ? collect(issues, () => readVariable(node)) : undefined;
    if (value === undefined) continue;
    env.push([node.name, value]);
    if (node.name === 'ST_AGENT') settings.claimedBusId = { text: value, at: node.at };
  }
  settings.env = env;
  fields.checkShape(block, { example: 'env { NAME "value" }', block: true });
}

function readRequiredNames(node: KdlNode, settings: TaskSettings): void {
  const example = 'require-env "NAME" "OTHER_NAME"';
  fields.checkShape(node, { example, values: [1, Infinity] });
  for (const entry of node.values) {
    const name = fields.asText(entry, 'The name');
    if (!/^[\w.-]+$/.test(name))
      throw new FieldError(entry.at, `${excerpt(name)} cannot name a variable; write ${example}.`);
    (settings.requiredEnv ??= []).push(name);
  }
}

function readVariable(node: KdlNode): string {
  const example = 'NAME "value"';
  // A final colon is YAML's habit; it would silently set another variable than the one meant.
  if (/^$|[=\0]|:$/.test(node.name))
    throw new FieldError(node.at, `${excerpt(node.name)} cannot name a variable; write ${example}.`);
  fields.checkShape(node, { example, values: [1, 1] });
  const entry = node.values[0] as KdlValue;
  // Taken from the source: kdljs would turn 1.10 into 1.1 and round a long id.
  if (typeof entry.value === 'number' || typeof entry.value === 'boolean')
    return (entry.written ?? '').replace('#', '');
  if (entry.value === null)
    throw new FieldError(entry.at, 'A variable cannot be #null; write "" for an empty one, or remove it.');
  return fields.asText(entry, `The variable ${excerpt(node.name)}`);
}
