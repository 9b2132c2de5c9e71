import type { JSX } from "preact";
import { Fold } from "../controls/Fold";
import { Icon } from "../controls/Icon";
import { count, lastPart, moment } from "../format";
import { useLive } from "../live";
import type { Workspace } from "../protocol";

const MOST_LISTED = 200;

/** The stops that the agent heeded. It shows nothing until there is one. */
export function StoppedMistakes({ workspace }: { workspace?: Workspace }): JSX.Element | null {
  const stops = useLive("ListStops", { workspace }, ["checks"]).reply ?? [];
  if (stops.length === 0) return null;
  return (
    <section class="card stopped" aria-label="Mistakes stopped">
      <Fold
        keptAs="stops"
        summary={
          <>
            <Icon name="shield" />
            <strong>{count(stops.length, "mistake")} stopped this week</strong>
          </>
        }
      >
        <ul class="moments">
          {stops.slice(0, MOST_LISTED).map(({ at, project, action, rules }) => (
            <li key={`${at} ${action}`}>
              <span class="faint">{moment(at)}</span>
              <div>
                <code>{action}</code>
                <p class="faint">{[...rules, lastPart(project)].join(" · ")}</p>
              </div>
            </li>
          ))}
        </ul>
        {stops.length > MOST_LISTED && <p class="faint">These are the latest {MOST_LISTED}.</p>}
      </Fold>
    </section>
  );
}
