import type { JSX } from "preact";
import { useLive } from "../live";
import type { Run } from "../protocol";

const ROWS = 6;
const LENGTH = 400;

/** What was said in the turns that a run came from, so that the user can decide on it. */
export function Turn({ run }: { run: Run }): JSX.Element | null {
  const { reply } = useLive("SearchLog", { run: run.id, kinds: ["prompt", "answer"], limit: ROWS }, []);
  if (!reply?.length) return null;
  return (
    <dl class="turn">
      {reply.toReversed().map(({ id, kind, text }) => (
        <div key={id}>
          <dt class="faint">{kind === "prompt" ? "You" : "Agent"}</dt>
          <dd>{text.length > LENGTH ? `${[...text].slice(0, LENGTH).join("")}…` : text}</dd>
        </div>
      ))}
    </dl>
  );
}
