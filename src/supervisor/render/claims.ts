import { addTo } from '../../base/groups.js';
import { expandOperand, type FileDirective, fileDirectives } from './operands.js';
import { ancestors, realDestination, realWorkspace } from './paths.js';
import { orRefusal, Refusal } from './refusal.js';
import type { RenderSubject } from './types.js';

/** What one agent does to one file. */
export interface Claim {
  subject: RenderSubject;
  directives: FileDirective[];
}

/** Which agents render to which file. A path that cannot be resolved claims nothing; its own plan says why. */
export class Claims {
  private readonly byWorkspace = new Map<string, RenderSubject[]>();
  private readonly byPath = new Map<string, Claim[]>();

  constructor(subjects: readonly RenderSubject[]) {
    for (const subject of subjects) {
      const workspace = orRefusal(() => realWorkspace(subject.workspace));
      if (!(workspace instanceof Refusal)) addTo(this.byWorkspace, workspace, subject);
    }
  }

  /** A workspace's destinations are resolved only when a file in it is first asked for. */
  at(path: string): Claim[] {
    for (const workspace of ancestors(path)) {
      for (const subject of this.byWorkspace.get(workspace) ?? []) this.add(subject, workspace);
      this.byWorkspace.delete(workspace);
    }
    return this.byPath.get(path) ?? [];
  }

  private add(subject: RenderSubject, workspace: string): void {
    const groups = new Map<string, FileDirective[]>();
    for (const directive of fileDirectives(subject)) {
      const path = orRefusal(() => realDestination(workspace, expandOperand(directive.destination, subject)));
      if (!(path instanceof Refusal)) addTo(groups, path, directive);
    }
    for (const [path, directives] of groups) addTo(this.byPath, path, { subject, directives });
  }
}
