import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./Button";

export interface Paging {
  /** The id that this page's rows are older than. */
  before: number | undefined;
  starts: number[];
  go: (starts: number[]) => void;
}

/** Pages keep the document small however long the list is. A change of `filter` returns to the first. */
export function usePaging(filter: unknown): Paging {
  const key = JSON.stringify(filter);
  const [place, setPlace] = useState({ key, starts: [] as number[] });
  const starts = place.key === key ? place.starts : [];
  return { before: starts.at(-1), starts, go: (next) => setPlace({ key, starts: next }) };
}

/** `next` is where the following page starts, if there is one. */
export function Pager({ paging, next }: { paging: Paging; next: number | undefined }): JSX.Element | null {
  const { starts } = paging;
  if (starts.length === 0 && next === undefined) return null;
  const go = (to: number[]): void => {
    paging.go(to);
    const top = document.querySelector<HTMLElement>("[data-top-of-list]");
    top?.focus({ preventScroll: true });
    top?.closest(".scroll")?.scrollTo(0, 0);
  };
  return (
    <nav class="pager" aria-label="Pages">
      {starts.length > 0 && <Button press={() => go(starts.slice(0, -1))}>Newer</Button>}
      <span class="faint">Page {starts.length + 1}</span>
      {next !== undefined && <Button press={() => go([...starts, next])}>Older</Button>}
    </nav>
  );
}
