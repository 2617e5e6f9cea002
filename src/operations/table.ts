import { entry, heading } from './table/entry.js';

/* Every operation: its function in the library, its command, and its file. Help lists them as they stand here. */

heading('Everyday');
export const newAgent = entry('new', () => import('./work/new/new.js'));
export const listAgents = entry('ls', () => import('./status/agents.js'));
export const prompt = entry('prompt', () => import('./turns/prompt.js'));
export const answer = entry('answer', () => import('./turns/answer.js'));
export const diff = entry('diff', () => import('./work/diff.js'));
export const merge = entry('merge', () => import('./work/merge/merge.js'));
export const remove = entry('rm', () => import('./work/remove/remove.js'));
export const attach = entry('attach', () => import('./terminal/attach.js'));
export const logs = entry('logs', () => import('./logs/logs.js'));
export const stop = entry('stop', () => import('./lifecycle/stop.js'));
export const start = entry('start', () => import('./lifecycle/start.js'));
export const sleep = entry('sleep', () => import('./sleep/sleep.js'));
export const restart = entry('restart', () => import('./restart/restart.js'));

heading('Talk to an agent');
export const wait = entry('wait', () => import('./turns/wait.js'));
export const interrupt = entry('interrupt', () => import('./turns/interrupt.js'));
export const transcript = entry('transcript', () => import('./turns/transcript.js'));
export const usage = entry('usage', () => import('./usage/usage.js'));
export const peek = entry('peek', () => import('./terminal/peek.js'));
export const send = entry('send', () => import('./terminal/send.js'));
export const listQueue = entry('queue ls', () => import('./turns/queue-ls.js'));
export const removeFromQueue = entry('queue rm', () => import('./turns/queue-rm.js'));
export const resumeQueue = entry('queue resume', () => import('./turns/queue-resume.js'));

heading('Find out what is wrong');
export const doctor = entry('doctor', () => import('./doctor/doctor.js'));
export const showAgent = entry('agent show', () => import('./status/show.js'));
export const listTasks = entry('tasks', () => import('./status/tasks.js'));
export const events = entry('events', () => import('./logs/events.js'));
export const validate = entry('validate', () => import('./validate/validate.js'));

heading('Keep agents running');
export const up = entry('up', () => import('./lifecycle/up.js'));
export const down = entry('down', () => import('./lifecycle/down.js'));
export const installService = entry('service install', () => import('./service/install.js'));
export const uninstallService = entry('service uninstall', () => import('./service/uninstall.js'));
export const printService = entry('service print', () => import('./service/print.js'));
export const detach = entry('detach', () => import('./lifecycle/detach.js'));

heading('Declare agents in spec files');
export const init = entry('init', () => import('./lifecycle/init.js'));
export const apply = entry('apply', () => import('./apply/apply.js'));
export const digest = entry('agent digest', () => import('./lifecycle/digest.js'));
export const publish = entry('agent publish', () => import('./lifecycle/publish.js'));
export const suspend = entry('agent suspend', () => import('./lifecycle/suspend.js'));
export const resume = entry('agent resume', () => import('./lifecycle/resume.js'));
export const setDesiredState = entry('agent desired-state', () => import('./lifecycle/desired-state.js'));
export const move = entry('agent move', () => import('./lifecycle/move.js'));
export const retire = entry('agent retire', () => import('./lifecycle/retire.js'));
export const unpublish = entry('agent unpublish', () => import('./lifecycle/unpublish.js'));

heading('Mail and notes, mostly for agents');
export const sendMessage = entry('message send', () => import('./mail/message-send.js'));
export const replyToMessage = entry('message reply', () => import('./mail/message-reply.js'));
export const listMessages = entry('message ls', () => import('./mail/message-ls.js'));
export const readMessage = entry('message read', () => import('./mail/message-read.js'));
export const archiveMessage = entry('message archive', () => import('./mail/message-archive.js'));
export const messageThread = entry('message thread', () => import('./mail/thread.js'));
export const readContext = entry('context read', () => import('./mail/context-read.js'));
export const writeContext = entry('context write', () => import('./mail/context-write.js'));
export const appendDecision = entry('context append', () => import('./mail/context-append.js'));
export const addResource = entry('resource add', () => import('./mail/resource-add.js'));
export const listResources = entry('resource ls', () => import('./mail/resource-ls.js'));
export const readResource = entry('resource read', () => import('./mail/resource-read.js'));
export const removeResource = entry('resource remove', () => import('./mail/resource-remove.js'));
export const status = entry('status', () => import('./status/presence.js'));

heading('Let agents start helpers');
export const trust = entry('trust', () => import('./work/new/trust.js'));
export const skill = entry('skill', () => import('./teams/skill.js'));

heading('Add or mend a coding agent');
export const explainProfile = entry('profile explain', () => import('./profiles/explain.js'));
export const showProfile = entry('profile show', () => import('./profiles/show.js'));

heading('Plugins');
export const installPlugin = entry('plugin install', () => import('./plugins/install.js'));
export const listPlugins = entry('plugin ls', () => import('./plugins/list.js'));
export const verifyPlugins = entry('plugin verify', () => import('./plugins/verify.js'));
export const usePlugin = entry('plugin use', () => import('./plugins/use.js'));
export const removePlugin = entry('plugin rm', () => import('./plugins/uninstall.js'));

heading('Free disk space');
export const gc = entry('gc', () => import('./gc/audit.js'));
export const applyGc = entry('gc apply', () => import('./gc/apply.js'));
