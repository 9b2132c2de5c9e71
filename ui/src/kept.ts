/** State that outlasts its page: filters, the place in a list, and drafts. It lives as long as the window. */

import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const values = new Map<string, unknown>();
const listeners = new Set<(key: string) => void>();

export function keep<Value>(key: string, value: Value): void {
  values.set(key, value);
  for (const listener of listeners) listener(key);
}

/** Like `useState`, but every component that uses `key` shares the value, now and after a page change. */
export function useKept<Value>(key: string, initial: Value): [Value, (value: Value) => void] {
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    const listener = (changed: string): void => void (changed === key && redraw({}));
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }, [key]);
  return [values.has(key) ? (values.get(key) as Value) : initial, (value) => keep(key, value)];
}

interface Scrolling {
  ref: RefObject<HTMLDivElement | null>;
  onScroll: () => void;
}

const USER_INPUT = ["wheel", "pointerdown", "keydown"];

/** Props for an element that returns to where it was scrolled, once its content `isLoaded`. */
export function useKeptScroll(key: string, isLoaded: boolean): Scrolling {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const view = ref.current;
    if (!isLoaded || !view) return;
    const place = Number(values.get(key) ?? 0);
    // Parts of the content, such as open diffs, come later. Until then the page may be too short.
    const observer = new MutationObserver(() => restore());
    const stop = (): void => {
      observer.disconnect();
      for (const input of USER_INPUT) removeEventListener(input, stop);
    };
    const restore = (): void => {
      view.scrollTo(0, place);
      if (view.scrollTop >= place - 1) stop();
    };
    observer.observe(view, { childList: true, subtree: true });
    for (const input of USER_INPUT) addEventListener(input, stop);
    restore();
    return stop;
  }, [key, isLoaded]);
  return { ref, onScroll: () => void (isLoaded && values.set(key, ref.current?.scrollTop)) };
}
