import { addTo } from '../base/groups.js';
import { readPipes } from '../platform/invocation.js';
import { hasTrap, isInteractiveShell, isShell, reactionTo } from '../platform/reactions.js';
import type { ProcessEntry } from '../platform/table.js';
import type { FirstSignal } from '../spec/types.js';

/*
 * When the first process of a terminal ends, Linux hangs up those in its foreground, which kills most of them.
 * It is therefore paused, and gets the signal after the programs below it. So is each shell or wrapper in between
 * that the signal would end at once.
 */

/** Who of a launch's members gets a signal when. It reads only the processes, so anyone can go on with a stop. */
export class StopOrder {
  private readonly children = new Map<number, ProcessEntry[]>();

  constructor(
    private readonly members: ProcessEntry[],
    private readonly signal: FirstSignal,
  ) {
    for (const member of members) addTo(this.children, member.parent, member);
  }

  /** To be paused at the start, in place of the signal. An interactive shell would go on to its next command. */
  wrappers(): ProcessEntry[] {
    const { members, signal } = this;
    const mayHangUp = (leader: ProcessEntry): boolean =>
      leader.pid === leader.session && leader.foregroundGroup > 0 && reactionTo(leader, signal) !== 'ignores';
    const sessions = members
      .filter((one) => mayHangUp(one) && !isInteractiveShell(one))
      .map(({ pid }) => pid);
    return members.filter((member) => {
      if (isInteractiveShell(member)) return this.hasJobs(member);
      if (!sessions.includes(member.session)) return false;
      const needsTime = this.waitedFor(member).some((other) => reactionTo(other, signal) !== 'dies');
      const reaction = needsTime ? reactionTo(member, signal) : undefined;
      return (
        reaction === 'dies' || (reaction === 'handles' && (isShell(member) || member.pid === member.session))
      );
    });
  }

  /** The paused ones whose turn has come. A trap or a handler may be what ends its program, so it gets half the grace. */
  released(isPastHalfway: boolean): ProcessEntry[] {
    return this.members.filter(
      (member) =>
        member.state === 'T' &&
        !isInteractiveShell(member) &&
        (this.waitedFor(member).length === 0 || (isPastHalfway && hasTrap(member, this.signal))),
    );
  }

  /** These outlast any signal but a hang-up, on which they save their history. They would pass it on to their jobs. */
  idleShells(): ProcessEntry[] {
    return this.members.filter((member) => isInteractiveShell(member) && !this.hasJobs(member));
  }

  /** Those such as `tee` that would die at once, and break the pipe of a program that is saving. */
  pipeReaders(): ProcessEntry[] {
    const pipes = new Map(
      this.members.length > 1 ? this.members.map((member) => [member, readPipes(member.pid)]) : [],
    );
    if (![...pipes.values()].some(({ input }) => input)) return [];
    const lasting = this.members.filter((member) => reactionTo(member, this.signal) !== 'dies');
    const fed = new Set(lasting);
    for (const writer of fed)
      for (const [reader, { input }] of pipes)
        if (input && pipes.get(writer)?.outputs.includes(input)) fed.add(reader);
    return [...fed].slice(lasting.length);
  }

  private hasJobs(shell: ProcessEntry): boolean {
    return (
      this.children.has(shell.pid) ||
      this.members.some((other) => other !== shell && other.session === shell.pid)
    );
  }

  private waitedFor(wrapper: ProcessEntry): ProcessEntry[] {
    const below = new Set(wrapper.pid === wrapper.session ? this.members : [wrapper]);
    if (wrapper.pid !== wrapper.session)
      for (const { pid } of below) for (const child of this.children.get(pid) ?? []) below.add(child);
    const inForeground = [...below].filter(
      (other) =>
        other !== wrapper && other.session === wrapper.session && other.group === other.foregroundGroup,
    );
    // One that ignores the signal may be waiting for this shell's trap to tell it in another way.
    return inForeground.length > 0 && hasTrap(wrapper, this.signal)
      ? inForeground.filter((other) => reactionTo(other, this.signal) !== 'ignores')
      : inForeground;
  }
}
