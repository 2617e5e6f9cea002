import {
  type Argument,
  type Arity,
  firstWord,
  optionsNamed,
  optionValue,
  parseArguments,
} from '../options.js';

const SWITCHES =
  /^(-[chpv]|--(allow-account-switch|(allow-)?dangerously-skip-permissions|ax-screen-reader|bg|background|bare|brief|chrome|continue|desktop|disable-slash-commands|exclude-dynamic-system-prompt-sections|fork-session|forward-subagent-text|help|ide|include-hook-events|include-partial-messages|init|init-only|maintenance|no-[\w-]+|print|replay-user-messages|restricted|safe-mode|strict-mcp-config|tmux|verbose|version))$/;
/** Their value may start with a dash. */
const TAKES_TEXT = /^(-n|--(name|(append-)?system-prompt))$/;
const TAKES_VALUES =
  /^--(add-dir|(dis)?allowed(Tools|-tools)|betas|(dangerously-load-development-)?channels|file|mcp-config|tools)$/;
const SERVERS = /^(agents|attach|daemon|gateway|rc|remote-control)$/;
const JOBS =
  /^(accept-program|auth|auto-mode|doctor|import|install|kill|logs|mcp|plugins?|purge|respawn|rm|setup-token|stop|ultrareview|update|upgrade)$/;
const ENDS_AT_ONCE = [
  '-p',
  '--print',
  '--bg',
  '--background',
  '--init-only',
  '-h',
  '--help',
  '-v',
  '--version',
];

export const CLOUD_OPTIONS = ['--cloud', '--environment'];

/** A word after an option that is not known here is taken for its value, and so never for a prompt. */
function arityOf(option: string): Arity {
  if (SWITCHES.test(option)) return 'none';
  if (TAKES_VALUES.test(option)) return 'many';
  return TAKES_TEXT.test(option) ? 'one' : 'optional';
}

export function parseClaude(args: readonly string[]): Argument[] {
  return parseArguments(args, arityOf);
}

export function hasSubcommand(args: readonly string[]): boolean {
  const word = firstWord(parseClaude(args)) ?? '';
  return SERVERS.test(word) || JOBS.test(word);
}

export function isInteractive(args: readonly string[]): boolean {
  const endsAtOnce = optionsNamed(parseClaude(args), ...ENDS_AT_ONCE).length > 0;
  return !endsAtOnce && !hasSubcommand(args) && args[0] !== 'bg-spare';
}

export function isOneShot(args: readonly string[]): boolean {
  const parsed = parseClaude(args);
  const word = firstWord(parsed) ?? '';
  const isServer =
    SERVERS.test(word) ||
    (word === 'mcp' && args.includes('serve')) ||
    optionValue(parsed, '--input-format') === 'stream-json';
  return !isServer && !isInteractive(args);
}
