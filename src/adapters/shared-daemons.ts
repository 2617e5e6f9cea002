import { basename } from 'node:path';

interface Start {
  argv: string[];
  environment: [name: string, value: string][];
}

/**
 * Claude Code and Codex hand their work to a daemon that all of a user's sessions share, where no tag
 * of this agent follows it. This gives the way to start them that keeps the work in their own processes.
 */
export async function withoutSharedDaemon({ argv, environment }: Start, cwd: string): Promise<Start> {
  const [program = '', ...words] = argv;
  if (basename(program) === 'claude')
    return { argv, environment: [['CLAUDE_CODE_DISABLE_AGENT_VIEW', '1'], ...environment] };
  if (basename(program) !== 'codex' || words.some((word) => /^--(no-daemon|remote)(=|$)/.test(word)))
    return { argv, environment };

  // A release from before the daemon refuses the flag.
  const { execa } = await import('execa');
  const env = Object.fromEntries(environment);
  const options = { cwd, env, extendEnv: false, stdin: 'ignore', timeout: 30_000, reject: false } as const;
  const help = await execa(program, ['--help'], options);
  const lacksFlag = !help.failed && !help.stdout.includes('--no-daemon');
  return { argv: lacksFlag ? argv : [program, '--no-daemon', ...words], environment };
}
