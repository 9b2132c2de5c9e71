import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./Icon";

interface Props {
  summary: ComponentChildren;
  startsOpen?: boolean;
  children: ComponentChildren;
}

/** Its content exists only while it is open, so a closed one asks the worker for nothing. */
export function Fold({ summary, startsOpen, children }: Props): JSX.Element {
  const [chosen, setChosen] = useState<boolean>();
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
