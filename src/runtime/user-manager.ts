import { onePerOwner, RecentAnswers } from '../base/memory.js';
import type { Site } from '../catalog/paths.js';
import { findUserManager, type UserManager } from '../platform/user-manager.js';

const recentTrials = onePerOwner(() => new RecentAnswers<UserManager | null>(10_000));

/** The launches of one supervisor or command share a trial, which takes as long as a launch. */
export function userManagerFor(site: Site): UserManager | null {
  return recentTrials(site).get('trial', findUserManager);
}
