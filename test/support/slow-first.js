import { BaseSequencer } from 'vitest/node';

/** Without the times of an earlier run, vitest starts the largest files first. These are small, and take long. */
const SLOW = [
  ...['gemini', 'opencode', 'copilot'].map((program) => `agents/suite/${program}`),
  'package/install',
  'faults/retire',
  'faults/launch',
  'operations/mail/faults',
  'agents/restart',
  'agents/first-prompt',
  'agents/succession',
  'agents/reclaim',
  'faults/chaos',
].map((name) => `/test/${name}.test.js`);

/** A slow file that started last would keep the run going with one core idle. */
export class SlowFirst extends BaseSequencer {
  async sort(files) {
    const isSlow = ({ moduleId }) => SLOW.some((path) => moduleId.endsWith(path));
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}
