import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const NEAR_END_PX = 60;
const MARGIN_PX = 8;

export interface Scrolling {
  box: RefObject<HTMLDivElement | null>;
  /** The user has scrolled up, and so is left where they are. */
  isAway: boolean;
  follow: () => void;
  /** Call it before adding to the top, so that what the user reads stays in its place. */
  keepPlace: () => void;
}

/** Follows the end of a conversation as it grows, but never past the start of a request. */
export function useScrolling(): Scrolling {
  const box = useRef<HTMLDivElement>(null);
  const [isAway, setAway] = useState(false);
  const place = useRef<{ isAway: boolean; top: number; fromEnd?: number | undefined }>({
    isAway,
    top: 0,
  }).current;
  const noteAway = (value: boolean): void => setAway((place.isAway = value));

  function adjust(): void {
    const view = box.current;
    if (!view) return;
    const request = view.querySelector<HTMLElement>('.request');
    if (place.fromEnd !== undefined) view.scrollTop = view.scrollHeight - place.fromEnd;
    else if (!place.isAway)
      view.scrollTop = Math.max(view.scrollTop, request ? request.offsetTop - MARGIN_PX : view.scrollHeight);
    Object.assign(place, { top: view.scrollTop, fromEnd: undefined });
  }

  useLayoutEffect(() => {
    const view = box.current;
    if (!view) return undefined;
    // The distance from the end alone will not do: more may have come before this hears of a scroll.
    view.onscroll = () => {
      if (view.scrollHeight - view.scrollTop - view.clientHeight < NEAR_END_PX) noteAway(false);
      else if (view.scrollTop < place.top - 1) noteAway(true);
      place.top = view.scrollTop;
    };
    const observer = new ResizeObserver(adjust);
    for (const element of [view, ...Array.from(view.children)]) observer.observe(element);
    return () => observer.disconnect();
  }, []);

  return {
    box,
    isAway,
    follow() {
      noteAway(false);
      // A request may lie above what is shown.
      box.current?.scrollTo(0, 0);
      adjust();
    },
    keepPlace: () =>
      void (place.fromEnd = box.current ? box.current.scrollHeight - box.current.scrollTop : undefined),
  };
}
