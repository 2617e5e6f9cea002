// The command line loads this on one machine too, so it imports nothing.
const CLUSTER_COMMANDS = new Set([
  'agent desired-state',
  'agent move',
  'agent publish',
  'agent resume',
  'agent retire',
  'agent show',
  'agent suspend',
  'agent unpublish',
  'apply',
  'attach',
  'doctor',
  'logs',
  'ls',
  'message archive',
  'message ls',
  'message read',
  'message reply',
  'message send',
  'message thread',
  'peek',
  'prompt',
  'restart',
  'send',
  'top',
  'wait',
]);

/** Whether the command that these words start with works on a cluster. */
export function reachesCluster([first = '', second]: readonly string[]): boolean {
  return CLUSTER_COMMANDS.has(first) || CLUSTER_COMMANDS.has(`${first} ${second}`);
}
