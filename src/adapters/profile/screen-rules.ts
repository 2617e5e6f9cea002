import { plural } from '../../base/text.js';
import { matches, TooSlow, withTimeLimit } from '../../spec/profile/pattern.js';
import type { Profile, SignRule } from '../../spec/profile/profile.js';
import {
  type InputBox,
  isRestingState,
  type ScreenView,
  type ShownDialog,
  type ShownState,
} from '../screen.js';
import { findBox } from './box.js';
import { holds } from './conditions.js';
import { readDialog } from './dialog.js';

const FOOT_ROWS = 3;
const RESTS_WHEN_SLOW_MS = 10_000;

export const TOO_SLOW = 'the patterns of its profile take too long on this screen; simplify them';

/** Work that goes on between turns. */
export interface WorkSigns {
  /** What the program has reported of the parts of its work, by their ids. */
  parts: Map<string, string>;
  /** By their ids, the commands whose end is not in the transcript. */
  jobs: Map<string, string>;
}

/** What a profile makes of a screen. */
export class ScreenRules {
  private isReading = false;
  private tooSlowAtMs = -Infinity;

  constructor(private readonly profile: Profile) {}

  /** Its patterns would hold up the keeper's other terminals, so for now it finds nothing on any screen. */
  get isTooSlow(): boolean {
    return performance.now() - this.tooSlowAtMs < RESTS_WHEN_SLOW_MS;
  }

  /** If not, its program reports its own. */
  get tellsState(): boolean {
    return this.profile.states !== undefined;
  }

  findInputBox(screen: ScreenView): InputBox | undefined {
    return this.timed(() => findBox(this.profile.boxes ?? [], this.withoutSidebar(screen)));
  }

  /** `reported` is the kind of dialog that the program says is up, if it says so. */
  readDialog(screen: ScreenView, reported: string | undefined): ShownDialog | undefined {
    return this.timed(() => {
      const scene = {
        screen: this.withoutSidebar(screen),
        box: this.findInputBox(screen),
        entry: this.profile.entry,
      };
      for (const rule of this.profile.dialogs ?? []) {
        const dialog = (rule.reported ?? reported) === reported && readDialog(rule, scene, this.profile.keys);
        if (dialog) return dialog;
      }
      return undefined;
    });
  }

  /** A known dialog comes first, and then the first rule that fits. Undefined if none does. */
  readState(screen: ScreenView): ShownState | undefined {
    return this.timed(() => {
      const box = this.findInputBox(screen);
      const dialog = box && this.profile.dialogsHideBox ? undefined : this.readDialog(screen, undefined);
      if (dialog) {
        const kind = dialog.kind === 'question' ? 'question' : 'permission';
        return { at: dialog.at, state: 'blocked', kind, message: null };
      }
      for (const rule of this.profile.states ?? []) {
        const mayFit =
          (box !== undefined || !isRestingState(rule.state)) && (!rule.pastes || screen.takesPastes);
        const found = mayFit
          ? holds(rule, { screen: this.withoutSidebar(screen), box, entry: this.profile.entry })
          : undefined;
        if (!found) continue;
        const { at, state, kind = null, afterMs } = rule;
        const message = state === 'error' || state === 'blocked' ? found.groups.join(': ') || null : null;
        return { at, state, kind, message, afterMs, line: found.line };
      }
      return undefined;
    });
  }

  /** The rule by which a title or a progress alone says `working`. A quick turn takes it back before the screen is read. */
  readSignal(region: 'title' | 'progress', text: string): ShownState | undefined {
    const rule = this.timed(() =>
      this.profile.states?.find(
        ({ state, when = [], unless }) =>
          state === 'working' &&
          !unless &&
          when.length > 0 &&
          when.every((one) => one.in === region && matches(one.pattern, text)),
      ),
    );
    return rule && { at: rule.at, state: 'working', kind: null, message: null };
  }

  knows(name: SignRule['name']): boolean {
    return !!this.profile.signs?.some((sign) => sign.name === name);
  }

  /** `text` is what the pattern's groups have matched, or else the line. */
  readSign(
    name: SignRule['name'],
    screen: ScreenView,
    box = this.knows(name) ? this.findInputBox(screen) : undefined,
  ): { at: string; text: string } | undefined {
    return this.timed(() => {
      for (const rule of this.profile.signs ?? []) {
        const found =
          rule.name === name &&
          holds(rule, { screen: this.withoutSidebar(screen), box, entry: this.profile.entry });
        if (found) return { at: rule.at, text: found.groups.join(': ') || (found.line ?? '').trim() };
      }
      return undefined;
    });
  }

  background(screen: ScreenView, { parts, jobs }: WorkSigns): string[] {
    const reported = [...parts].map(([id, title]) => jobs.get(id) ?? title);
    const sign = this.readSign('jobs', screen);
    if (!sign) return reported;
    const count = /^\d+$/.test(sign.text) ? Number(sign.text) : Math.max(1, jobs.size);
    // A command that a script of the model's has started is not in the transcript until it ends.
    const named = count > 0 ? [...jobs.values()].slice(-count) : [];
    const unnamed = named.length < count ? [plural(count - named.length, 'background terminal')] : [];
    return [...reported, ...named, ...unnamed];
  }

  /** At a usage limit: it says that it will go on by itself, or asks in a menu whether to. Escape ends either. */
  atLimit(screen: ScreenView): 'goes-on' | 'asks' | undefined {
    if (!this.knows('limit-wait') && !this.knows('limit-menu')) return undefined;
    const box = this.findInputBox(screen);
    if (box) return this.readSign('limit-wait', screen, box) && 'goes-on';
    return this.readSign('limit-menu', screen) && 'asks';
  }

  private timed<Found>(read: () => Found | undefined): Found | undefined {
    if (this.isReading) return read();
    // The first try may only have met a collection of garbage.
    for (let tries = 0; tries < 2 && !this.isTooSlow; tries += 1)
      try {
        this.isReading = true;
        return withTimeLimit(read);
      } catch (error) {
        if (!(error instanceof TooSlow)) throw error;
        if (tries > 0) this.tooSlowAtMs = performance.now();
      } finally {
        this.isReading = false;
      }
    return undefined;
  }

  /** Its last line counts only at the foot of the screen, where no model writes. */
  private withoutSidebar(screen: ScreenView): ScreenView {
    const { sidebar } = this.profile;
    const isShown = sidebar && screen.lines.slice(-FOOT_ROWS).some((line) => matches(sidebar.pattern, line));
    return isShown ? { ...screen, lines: screen.linesWithout?.(sidebar.width) ?? screen.lines } : screen;
  }
}
