/**
 * What users of docker, pm2, tmux, git and systemctl would type, and what does that here, the likeliest first.
 * Within a group, its own command of that name comes before any other: `plugin list` leads to `plugin ls`.
 */
const MEANINGS: [words: string, ...commands: string[]][] = [
  ['list ps list-sessions list-units sessions jobs', 'ls'],
  ['add create spawn launch new-session', 'new'],
  ['run', 'new', 'prompt'],
  ['kill', 'stop', 'rm'],
  ['pause halt disable terminate', 'stop'],
  ['suspend', 'stop', 'agent suspend'],
  ['unpause continue', 'start', 'queue resume'],
  ['resume', 'start', 'agent resume', 'queue resume'],
  ['hibernate', 'sleep'],
  ['wake', 'start'],
  ['enable', 'start', 'service install'],
  ['remove delete del destroy drop kill-session', 'rm'],
  ['approve accept allow yes', 'answer NAME allow'],
  ['deny reject refuse', 'answer NAME deny'],
  ['ask tell say chat', 'prompt'],
  ['cancel abort', 'interrupt', 'queue rm'],
  ['exec shell ssh open connect enter a at attach-session', 'attach'],
  ['send-keys type', 'send'],
  ['capture-pane screen', 'peek'],
  ['cost costs spend tokens', 'usage'],
  ['log', 'logs', 'transcript'],
  ['tail output', 'logs'],
  ['history conversation', 'transcript', 'events'],
  ['journal', 'events'],
  ['inspect describe info get cat', 'agent show'],
  ['monit monitor watch stats dashboard ui', 'top', 'serve'],
  ['reload respawn', 'restart'],
  ['changes review', 'diff'],
  ['commit land rebase finish', 'merge'],
  ['prune clean cleanup', 'gc'],
  ['check health', 'doctor', 'validate'],
  ['lint', 'validate'],
  ['daemon supervise resurrect', 'up'],
  ['server', 'serve', 'up'],
  ['web http api', 'serve'],
  ['startup', 'service install'],
  ['unstartup', 'service uninstall'],
  ['shutdown kill-server', 'down'],
  ['deploy sync', 'apply'],
  ['mail inbox', 'message ls'],
  ['version', '--version'],
];

export const OTHER_WORDS: ReadonlyMap<string, readonly string[]> = new Map(
  MEANINGS.flatMap(([words, ...commands]) => words.split(' ').map((word) => [word, commands])),
);

/** Groups differ in which of these words they use. */
export const ALIKE_IN_GROUPS: readonly (readonly string[])[] = [
  ['rm', 'remove', 'delete', 'del', 'uninstall', 'archive', 'clear'],
  ['add', 'install', 'create', 'new', 'send', 'write', 'set'],
  ['show', 'read', 'print', 'cat', 'get'],
];
