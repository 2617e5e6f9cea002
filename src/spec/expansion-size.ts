import { errorAt } from './diagnostics.js';
import { expandedLength } from './expand.js';
import { MAX_EXPANDED_LENGTH, MAX_VARIABLE_LENGTH } from './limits.js';
import type { ParsedAgent } from './parsed.js';
import { excerpt } from './quote.js';
import type { Diagnostic, Pairs } from './types.js';

/** Variables that build on each other can grow without bound, so their sizes are worked out before any is expanded. */
export function checkExpansionSize(agent: ParsedAgent, issues: Diagnostic[]): void {
  const shared = new Map<string, number>();
  let tooLong: string | undefined;

  const measure = (lengths: Map<string, number>, env: Pairs = [], texts: unknown[]): number => {
    const lengthOf = (name: string): number | undefined => lengths.get(name) ?? shared.get(name);
    let total = 0;
    for (const [name, value] of env) {
      const length = expandedLength(value, lengthOf);
      if (length > MAX_VARIABLE_LENGTH) tooLong ??= name;
      lengths.set(name, length);
      total += length;
    }
    for (const text of texts) if (typeof text === 'string') total += expandedLength(text, lengthOf);
    return total;
  };

  const ofAgent = measure(shared, agent.env, [
    agent.workspace?.text,
    agent.workspace?.worktree?.of,
    agent.worktreesFolder,
    ...(agent.envFiles ?? []).map(({ text }) => text),
    ...(agent.plugins ?? []).map(({ path }) => path),
    ...(agent.render ?? []).flatMap((directive) => Object.values(directive).flat() as unknown[]),
  ]);
  const ofTasks = agent.tasks.map(({ env, envFiles = [], cwd, program }) =>
    measure(new Map(), env, [
      cwd?.text,
      ...envFiles.map(({ text }) => text),
      ...(program && 'argv' in program ? program.argv : []),
    ]),
  );
  const fix = 'put long text in a file';
  if (tooLong !== undefined) {
    const cause = `The variable ${excerpt(tooLong)} expands to over ${MAX_VARIABLE_LENGTH / 1024} KiB`;
    issues.push(errorAt(agent.at, `${cause}, which Linux passes to no program; ${fix}.`));
  } else if ([0, ...ofTasks].some((ofTask) => ofAgent + ofTask > MAX_EXPANDED_LENGTH))
    issues.push(
      errorAt(agent.at, `This agent expands to over ${MAX_EXPANDED_LENGTH / 2 ** 20} MiB; ${fix}.`),
    );
}
