import type { Declarations, SpecStatus } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import type { Environment } from '../../spec/expand.js';
import type { Program, Task } from '../../spec/types.js';

export type ValidSpec = Extract<SpecStatus, { kind: 'valid' }>;
export type RenderListener = (type: 'rendered' | 'note', message: string) => void;

export interface GateContext {
  site: Site;
  declarations: Declarations;
  specStatus: ValidSpec;
  /** Null for a dry run, which writes nothing. */
  onRender: RenderListener | null;
  /** Lets a dry run ask a coding agent for its `--help`, as a launch does. */
  mayRunHelp?: boolean;
}

export interface Unadapted {
  site: Site;
  busId: string;
  task: Task;
  /** Expanded. */
  program: Program;
  environment: Environment;
  cwd: string;
  /** If so, `program` may hold values from an env file, which no message may repeat. */
  hasSecrets: boolean;
  isDryRun: boolean;
  /** If not, nothing is run, and the program is taken to have every flag. */
  mayRunHelp: boolean;
}
