import type { Adapter } from '../../adapters/adapter.js';
import { conversationIfReadable } from '../../adapters/conversations.js';
import { TOO_SLOW } from '../../adapters/profile/screen-rules.js';
import { recogniseTask } from '../../adapters/recognise.js';
import type { ScreenView } from '../../adapters/screen.js';
import { TenureError } from '../../base/errors.js';
import type { OnNode } from '../../base/result.js';
import { openSite } from '../../catalog/site.js';
import type { Activity } from '../../runtime/activity/activity.js';
import { isBoxEmpty } from '../../runtime/activity/input-box.js';
import { requestOf } from '../../runtime/activity/request.js';
import { terminalIn, withTerminal } from '../../runtime/link.js';
import { discover } from '../../runtime/observe/discover.js';
import { type Effect, SIGNS } from '../../spec/profile/profile.js';
import { ownProfileDigest } from '../../supervisor/launch/profile-gate.js';
import { TASK } from '../table/common-fields.js';
import { defineOperation } from '../table/operation.js';

/** Each `rule` is a file and a line. Rows and columns count from 0. */
export interface ScreenReading {
  /** Null if no rule fits. */
  state: { rule: string; state: string; message: string | null; line: string | null } | null;
  box: {
    rule: string;
    firstRow: number;
    lastRow: number;
    column: number;
    holds: 'nothing' | 'text' | 'shell';
    text: string;
  } | null;
  dialog: {
    rule: string;
    kind: string;
    request: string;
    options: { rule: string | null; label: string; effect: Effect; isSelected: boolean }[];
  } | null;
  signs: { rule: string; name: string; text: string }[];
}

export interface Explained extends OnNode, ScreenReading {
  status: 'ok';
  runtimeId: string;
  /** Null if the task has none. */
  profile: string | null;
  /** The launch has this very profile. If not, it gets it at a restart. */
  isInUse: boolean;
  /** The one that the task's keeper has found last. */
  conversationId: string | null;
  /** The program reports its state, so no rule is asked for that. */
  isReported: boolean;
  /** What its keeper says now. */
  activity: Activity;
  title: string;
  progress: string;
  takesPastes: boolean;
  cursor: { row: number; column: number; isVisible: boolean };
  lines: string[];
}

export default defineOperation({
  summary: "Show what a profile makes of an agent's screen, and by which rule",
  effect: 'reads',
  onCluster: { nodeOf: 'task' },
  input: { task: TASK },

  /** It goes by the profile as it is in the catalog now, so a rule can be tried without a restart. */
  async run(input, { site, signal }): Promise<Explained> {
    const declarations = await discover(openSite(site));
    const address = terminalIn(declarations, input.task);
    const { runtimeId, busId } = address;
    const spec = declarations.specStatusOf(busId, address.site.host);
    if (spec.kind !== 'valid') throw new TenureError('invalid-spec', spec.message);
    const task = spec.agent.tasks.find((one) => one.runtimeId === runtimeId);
    const call = task && recogniseTask(task);
    const adapter = call?.isAdapted ? call.adapter : undefined;
    for (const own of task?.profiles ?? [])
      if ('problem' in own && own.name === (adapter?.name ?? own.name))
        throw new TenureError('invalid-spec', own.problem);

    const { dim, wrapped, launchedWith, ...shown } = await withTerminal(
      address,
      (link) => link.ask('view', {}),
      signal,
    );
    const screen: ScreenView = {
      ...shown,
      isWrapped: (row) => wrapped[row] ?? false,
      isDim: (row, column) => dim[row]?.includes(column) ?? false,
    };
    const isInUse =
      launchedWith?.name === adapter?.name &&
      launchedWith?.profileDigest === ownProfileDigest(task ?? {}, adapter?.name);
    const reading = adapter
      ? read(adapter, screen, shown.isReported ? (shown.reportedKind ?? undefined) : null)
      : { state: null, box: null, dialog: null, signs: [] };
    if (adapter?.screen.isTooSlow) throw new TenureError('invalid-spec', `${runtimeId}: ${TOO_SLOW}.`);
    const conversation = conversationIfReadable(address.site, address);
    const { activity, isReported, title, progress, takesPastes, cursor, lines } = shown;
    const terminal = {
      title,
      progress,
      takesPastes,
      cursor,
      lines: lines.slice(0, lines.findLastIndex(Boolean) + 1),
    };
    return {
      status: 'ok',
      runtimeId,
      profile: adapter?.name ?? null,
      isInUse,
      conversationId: conversation && !conversation.hasEnded ? conversation.id : null,
      isReported,
      activity,
      ...reading,
      ...terminal,
    };
  },
});

/** `reportedKind` is null if the program reports nothing, and the profile's rules do it instead. */
function read(
  { screen: rules }: Adapter,
  screen: ScreenView,
  reportedKind: string | undefined | null,
): ScreenReading {
  const state = reportedKind === null ? rules.readState(screen) : undefined;
  const box = rules.findInputBox(screen);
  const kind = reportedKind ?? state?.kind ?? undefined;
  const dialog = !box || kind !== undefined ? rules.readDialog(screen, kind) : undefined;
  return {
    state: state
      ? { rule: state.at, state: state.state, message: state.message, line: state.line ?? null }
      : null,
    box: box
      ? {
          rule: box.at,
          firstRow: box.start.row,
          lastRow: box.lastRow,
          column: box.start.column,
          holds: box.isShell ? 'shell' : isBoxEmpty(screen, box, true) ? 'nothing' : 'text',
          text: box.text.join('\n').trimEnd(),
        }
      : null,
    dialog: dialog
      ? {
          rule: dialog.at,
          kind: dialog.kind,
          request: requestOf(dialog, []).text,
          options: dialog.options.map(({ at, label, effect, isSelected }) => ({
            rule: at ?? null,
            label,
            effect,
            isSelected,
          })),
        }
      : null,
    signs: SIGNS.flatMap((name) => {
      const sign = rules.readSign(name, screen, box);
      return sign ? { rule: sign.at, name, text: sign.text } : [];
    }),
  };
}
