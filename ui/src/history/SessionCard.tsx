import type { JSX } from "preact";
import { Fold } from "../controls/Fold";
import { count, lastPart, moment } from "../format";
import { hostName } from "../hostNames";
import type { Run } from "../protocol";
import { Given } from "./Given";
import { Lines } from "./Lines";
import { RunRow } from "./RunRow";

type Group = [Run, ...Run[]];

/** Groups in the order of their newest runs. Changes made outside any session form one group for each project. */
export function bySession(runs: Run[]): [string, Group][] {
  const groups = new Map<string, Group>();
  for (const run of runs) {
    const key = JSON.stringify([run.project, run.session]);
    const group = groups.get(key);
    if (group) group.push(run);
    else groups.set(key, [run]);
  }
  return [...groups];
}

function isUneventful(run: Run): boolean {
  return run.state === "skipped" && run.source === "turn";
}

export function SessionCard({ runs }: { runs: Group }): JSX.Element {
  const [{ project, session, host }] = runs;
  const uneventful = runs.filter(isUneventful);
  const written = runs.filter((run) => run.state === "updated").flatMap((run) => run.files);
  const sum = (side: "added" | "removed"): number => written.reduce((lines, file) => lines + file[side], 0);
  return (
    <section class="card session">
      <header>
        <h2 title={project}>
          {lastPart(project)}{" "}
          <span class="faint">
            {session ? `session ${session.slice(0, 8)}${host ? ` in ${hostName(host)}` : ""}` : "outside a session"}
          </span>
        </h2>
        {written.length > 0 && <Lines added={sum("added")} removed={sum("removed")} />}
      </header>
      {runs.map((run) => !isUneventful(run) && <RunRow key={run.id} run={run} />)}
      {uneventful.length > 0 && (
        <div class="uneventful">
          <Fold
            keptAs={`uneventful ${session}`}
            summary={`${count(uneventful.length, "turn")} with nothing to remember`}
          >
            <ul>
              {uneventful.map((run) => (
                <li key={run.id}>
                  <time>{moment(run.at)}</time> {run.reason}
                </li>
              ))}
            </ul>
          </Fold>
        </div>
      )}
      {session && (
        <div class="given">
          <Fold keptAs={`given ${session}`} summary="Memories that this session was given">
            <Given session={session} />
          </Fold>
        </div>
      )}
    </section>
  );
}
