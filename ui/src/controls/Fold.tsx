import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { useKept } from "../kept";
import { Icon } from "./Icon";

interface Props {
  summary: ComponentChildren;
  startsOpen?: boolean;
  /** With a name, it is still open or closed after a page change. */
  keptAs?: string;
  children: ComponentChildren;
}

/** Its content exists only while it is open, so a closed one asks the worker for nothing. */
export function Fold({ summary, startsOpen, keptAs, children }: Props): JSX.Element {
  const own = useState<boolean>();
  const kept = useKept<boolean | undefined>(`fold.${keptAs}`, undefined);
  const [chosen, setChosen] = keptAs ? kept : own;
  const open = chosen ?? startsOpen ?? false;
  return (
    <div class="fold">
      <button type="button" aria-expanded={open} onClick={() => setChosen(!open)}>
        <Icon name="chevron" />
        {summary}
      </button>
      {open && children}
    </div>
  );
}
