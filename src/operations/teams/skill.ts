import fs from 'node:fs';
import { builtFile } from '../../base/build-info.js';
import { defineOperation } from '../table/operation.js';

export interface Skill {
  status: 'ok';
  /** In Markdown. */
  text: string;
}

export default defineOperation({
  summary: 'Print the page that teaches an agent to delegate, wait, report and clean up',
  effect: 'reads',
  onCluster: 'no-site',
  input: {},
  run: (): Skill => ({ status: 'ok', text: fs.readFileSync(builtFile('../skills/tenure/SKILL.md'), 'utf8') }),
});
