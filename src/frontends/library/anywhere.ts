import type { SiteOptions } from '../../catalog/site.js';
import type * as Cluster from '../../cluster/api.js';
import { clusterOf } from '../../cluster/load.js';
import { prompt as promptHere } from '../../operations/turns/prompt.js';
import { wait as waitHere } from '../../operations/turns/wait.js';
import { apply as applyHere } from '../../operations/apply/apply.js';
import { publish as publishHere } from '../../operations/lifecycle/publish.js';
import { retire as retireHere } from '../../operations/lifecycle/retire.js';
import { unpublish as unpublishHere } from '../../operations/lifecycle/unpublish.js';
import * as read from '../../operations/mail/read.js';
import * as send from '../../operations/mail/send.js';
import { messageThread as threadHere } from '../../operations/mail/thread.js';
import { showAgent as showHere } from '../../operations/status/show.js';

/* The functions that a cluster has too. The option `cluster` chooses, and until then none of that code is loaded. */

type Operation = (options: never, ...rest: never[]) => Promise<unknown>;

export function orCluster<Local extends Operation>(local: Local, name: keyof typeof Cluster): Local {
  const chosen = (options?: SiteOptions): Operation =>
    (options && (clusterOf(options)?.[name] as Operation)) ?? local;
  return ((options: never, ...rest: never[]) => chosen(options)(options, ...rest)) as Local;
}

export const apply = orCluster(applyHere, 'apply');
export const publish = orCluster(publishHere, 'publish');
export const retire = orCluster(retireHere, 'retire');
export const unpublish = orCluster(unpublishHere, 'unpublish');
export const showAgent = orCluster(showHere, 'showAgent');
export const prompt = orCluster(promptHere, 'prompt');
export const wait = orCluster(waitHere, 'wait');
export const sendMessage = orCluster(send.sendMessage, 'sendMessage');
export const replyToMessage = orCluster(send.replyToMessage, 'replyToMessage');
export const listMessages = orCluster(read.listMessages, 'listMessages');
export const readMessage = orCluster(read.readMessage, 'readMessage');
export const archiveMessage = orCluster(read.archiveMessage, 'archiveMessage');
export const messageThread = orCluster(threadHere, 'messageThread');
