import { shellCommand } from '../../../base/text.js';
import { formatSize } from '../../../base/units.js';
import { describeSchedule, type ScheduleRow } from '../../../operations/status/schedules.js';
import operation, { type ShownTask } from '../../../operations/status/show.js';
import { describeLimit, describeQueue, wordForTurn } from '../../../operations/status/turns.js';
import { describeChange } from '../../../operations/status/work.js';
import type { Change } from '../../../operations/work/size/refresh.js';
import { type Dialog, describeActivity } from '../../../runtime/activity/activity.js';
import { describeStanding } from '../../../runtime/budget/standing.js';
import { describeExit } from '../../../runtime/exit.js';
import type { LastTurn } from '../../../runtime/prompts/standing.js';
import { defineCommand } from '../command.js';
import { ageOf, notesOn, stateCell } from '../format.js';
import { type Cell, printTable, say } from '../output.js';
import { printIssues } from '../print-issues.js';
import { linesOfDialog } from '../print-turn.js';

type Field = [label: string, value: Cell | null | undefined | false];

function printFields(fields: Field[]): void {
  printTable(
    null,
    fields.flatMap(([text, value]): Cell[][] => (value ? [[{ text, colour: 'dim' }, value]] : [])),
    '  ',
  );
}

function fieldsOfTurn(turn: LastTurn): Field[] {
  const { promptId, prompt, cause, endedAt } = turn;
  return [
    ['last turn', wordForTurn(turn) + (endedAt ? `, ${ageOf(endedAt)} ago` : '')],
    ['cause', cause],
    ['prompt', prompt],
    ['prompt id', promptId],
  ];
}

function fieldsOfSchedule(schedule: ScheduleRow): Field[] {
  const { last } = schedule;
  return [
    ['schedule', describeSchedule(schedule)],
    ['  if', schedule.if],
    ['  last', last && `${ageOf(last.at)} ago: ${last.message}`],
  ];
}

function explainChange(change: Change): string {
  const { size, problem, isCurrent, measuredAt } = change;
  if (!size) return problem === null ? 'not measured yet' : `unknown: ${problem}`;
  return describeChange(change) + (isCurrent ? '' : `, ${ageOf(measuredAt)} ago`);
}

/** Below the table, whose padding a long request would multiply. */
function printDialog(dialog: Dialog): void {
  say({ text: `  dialog ${dialog.id}`, colour: 'yellow' });
  for (const line of linesOfDialog(dialog)) say(`    ${line}`);
}

function printTask(task: ShownTask): void {
  const { runtime, lastExit, pids, adapter, activity } = task;
  const age = runtime.pid === null ? '' : ` for ${ageOf(runtime.createdAt)}`;
  say();
  say(
    { text: task.runtimeId, colour: 'bold' },
    task.kind ? ` (${task.kind}) ` : ' ',
    stateCell(runtime.state),
    age,
  );
  printFields([
    ['command', task.command ?? (task.argv && shellCommand(...task.argv))],
    ['adapter', adapter?.name],
    [
      'added',
      adapter &&
        shellCommand(...Object.entries(adapter.env).map((pair) => pair.join('=')), ...adapter.arguments),
    ],
    ['conversation', adapter?.conversationId],
    [
      'activity',
      task.kind === 'pty' &&
        runtime.pid !== null &&
        describeActivity(activity) + (activity.since ? `, for ${ageOf(activity.since)}` : ''),
    ],
    ...(activity.background ?? []).map((command): Field => ['background', command]),
    ['folder', task.cwd],
    ['pids', pids.join(' ')],
    ['memory', task.memoryBytes > 0 && formatSize(task.memoryBytes)],
    ['cpu time', task.memoryBytes > 0 && `${task.cpuSeconds.toFixed(2)}s`],
    ['restarts', String(task.restarts)],
    ['last exit', lastExit && describeExit(lastExit) + (lastExit.at ? `, ${ageOf(lastExit.at)} ago` : '')],
    ...task.logs.map((log): Field => ['log', log]),
    ...notesOn(task).map((text): Field => ['note', { text, colour: 'yellow' }]),
  ]);
  if (activity.dialog) printDialog(activity.dialog);
}

export default defineCommand(operation, {
  print(agent) {
    say({ text: agent.busId, colour: 'bold' }, agent.name === null ? '' : ` (${agent.name})`);
    printFields([
      ['about', agent.description],
      ['owner', agent.owner],
      ['wanted', stateCell(agent.desiredState ?? 'broken')],
      ['reason', agent.desiredStateReason],
      ['state', stateCell(agent.state)],
      ...(agent.lastTurn ? fieldsOfTurn(agent.lastTurn) : []),
      ['queue', agent.queue ? describeQueue(agent.queue) : 'unknown'],
      ...(agent.schedules ?? []).flatMap(fieldsOfSchedule),
      ['usage limit', agent.usageLimit && describeLimit(agent.usageLimit)],
      ['budget', agent.budget && describeStanding(agent.budget)],
      ['workspace', agent.workspace],
      ['branch', agent.branch],
      ['base', agent.base],
      ['change', agent.change && explainChange(agent.change)],
      ...Object.entries(agent.ports).map(([name, port]): Field => [
        'port',
        port === null ? `${name}, at its first launch` : `${name}=${port}`,
      ]),
      ['setup', agent.setup],
      ['check', agent.check],
      ['teardown', agent.teardown],
      ['node', agent.node],
      ['spec', agent.path],
      ['sha256', agent.sha256],
      ...agent.resources.map(({ name, uri }): Field => ['resource', `${name}: ${uri}`]),
    ]);
    agent.tasks.forEach(printTask);
    if (agent.issues.length > 0) say();
    printIssues(agent.issues, say);
  },
});
