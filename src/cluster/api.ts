// The entry of a bundle that one machine never loads. Elsewhere, reach it through load.ts.
export { endCallsOnSignals } from './calls/last-word.js';
export { apply } from './commands/apply.js';
export { prompt, wait } from './commands/conversation.js';
export { doctor } from './commands/doctor.js';
export { logs } from './commands/logs.js';
export { listAgents } from './commands/ls.js';
export {
  archiveMessage,
  listMessages,
  messageThread,
  readMessage,
  replyToMessage,
  sendMessage,
} from './commands/mail.js';
export { move } from './commands/move.js';
export { publish } from './commands/publish.js';
export { restart, restartMany } from './commands/restart.js';
export { retire } from './commands/retire.js';
export { showAgent } from './commands/show.js';
export { setState } from './commands/state.js';
export { attach, peek, send } from './commands/terminal.js';
export { top } from '../frontends/top/on-cluster.js';
export { unpublish } from './commands/unpublish.js';
export { runOnNode } from './node/main.js';
