import type { Editor, Request, ScreenApi } from './api.js';
import type { Followed, Mirror } from './mirror.js';

/** What OpenCode's screen shows. */
export class View {
  constructor(
    private readonly api: ScreenApi,
    private readonly mirror: Mirror,
  ) {}

  /** It may be a subagent's. */
  get shownId(): string | undefined {
    const { name, params } = this.api.route.current;
    return name === 'session' ? params?.sessionID : undefined;
  }

  get conversation(): Followed | undefined {
    const { followed } = this.mirror;
    return followed.get(followed.get(this.shownId ?? '')?.rootId ?? '');
  }

  /** Only while it would get the next key. */
  get box(): Editor | undefined {
    const editor = this.api.renderer.currentFocusedEditor;
    return editor?.traits.role === 'prompt' ? editor : undefined;
  }

  /** Those of the conversation and its subagents, in the order in which it shows them. */
  requests(kind: 'permission' | 'question'): (Request & { directory: string })[] {
    const { shownId } = this;
    return [...this.mirror.followed.values()]
      .filter(({ rootId }) => rootId === shownId)
      .map(({ session }) => session)
      .sort((a, b) => (a.id < b.id ? -1 : 1))
      .flatMap(({ id, directory }) =>
        this.api.state.session[kind](id).map((request) => ({ ...request, directory })),
      );
  }
}
