import type { JSX } from "preact";
import { count, number } from "../format";

export function Lines({ added, removed }: { added: number; removed: number }): JSX.Element {
  return (
    <span class="lines" role="img" aria-label={`${count(added, "line")} added, ${number(removed)} removed`}>
      <span class={added ? "added" : "faint"}>+{number(added)}</span>{" "}
      <span class={removed ? "removed" : "faint"}>−{number(removed)}</span>
    </span>
  );
}
