import type { JSX } from "preact";
import { useKept } from "../kept";
import { Button } from "./Button";

export interface Paging {
  /** The id that this page's rows are older than. */
  before: number | undefined;
  starts: number[];
  go: (starts: number[]) => void;
}

/** Pages keep the document small however long the list is. A change of `filter` returns to the first. */
export function usePaging(list: string, filter: unknown): Paging {
  const key = JSON.stringify(filter);
  const [place, setPlace] = useKept(`${list}.page`, { key, starts: [] as number[] });
  const starts = place.key === key ? place.starts : [];
  return { before: starts.at(-1), starts, go: (next) => setPlace({ key, starts: next }) };
}

interface Props {
  paging: Paging;
  /** Where the following page starts, if there is one. */
  next: number | undefined;
  /** The rows are in order of how well they match, and not of time. */
  isRanked?: boolean;
}

export function Pager({ paging, next, isRanked }: Props): JSX.Element | null {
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
      {starts.length > 0 && <Button press={() => go(starts.slice(0, -1))}>{isRanked ? "Previous" : "Newer"}</Button>}
      <span class="faint">Page {starts.length + 1}</span>
      {next !== undefined && <Button press={() => go([...starts, next])}>{isRanked ? "Next" : "Older"}</Button>}
    </nav>
  );
}
