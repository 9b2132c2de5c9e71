import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api";
import { Button } from "../controls/Button";
import { Dialog } from "../controls/Dialog";
import { Field } from "../controls/Field";
import { Select } from "../controls/Select";
import { count, lastPart, moment } from "../format";
import { useLive } from "../live";
import type { Purge, PurgedProject } from "../protocol";
import { showDone } from "./Toasts";

const STRETCH_MS = 15 * 60 * 1000;

type Narrowing = Pick<Purge, "project" | "session">;

/** Purging is the one act that cannot be undone, so it says what goes and what stays, and starts on Cancel. */
export function EraseDialog({ close }: { close: () => void }): JSX.Element {
  // Fixed when the question is asked, so that thinking it over does not move the stretch.
  const [since] = useState(() => Date.now() - STRETCH_MS);
  const [chosen, choose] = useState("{}");
  const narrowing: Narrowing = JSON.parse(chosen);
  const everywhere = useLive("Purge", { since, dry_run: true }, ["log", "run"]);
  const narrowed = useLive("Purge", chosen === "{}" ? null : { since, ...narrowing, dry_run: true }, ["log", "run"]);
  const { reply: doomed, error } = chosen === "{}" ? everywhere : narrowed;
  const projects = everywhere.reply?.projects ?? [];
  const spared = projects.filter(({ root }) => !doomed?.projects.some((own) => own.root === root));
  const erase = async (): Promise<void> => {
    const purged = await call("Purge", { since, ...narrowing, dry_run: false }).finally(close);
    showDone(`Erased ${count(purged.log_rows, "log entry", "log entries")} and ${count(purged.runs, "run")}.`);
  };
  return (
    <Dialog title="Erase the last 15 minutes?" close={close} wide>
      <p>This erases what memlamp recorded since {moment(since)}. It cannot be undone.</p>
      <Field label="Erase from">
        <Select label="Erase from" value={chosen} options={choices(projects)} change={choose} />
      </Field>
      <h3>What goes</h3>
      <ul class="doomed" aria-live="polite">
        {error && <li class="error">{error}</li>}
        {doomed?.projects.length === 0 && <li>Nothing was recorded.</li>}
        {doomed?.projects.map((project) => (
          <Doomed key={project.root} project={project} />
        ))}
      </ul>
      <h3>What stays</h3>
      <ul class="spared">
        {doomed && spared.length > 0 && <li>All of {spared.map(({ root }) => lastPart(root)).join(", ")}</li>}
        {narrowing.session && <li>Other sessions</li>}
        <li>Everything from before {moment(since)}</li>
        <li>Memories that you saved or edited yourself</li>
        <li>The agent's own transcripts, and what a model was already sent</li>
      </ul>
      <div class="actions">
        <Button press={close} autofocus>
          Cancel
        </Button>
        {doomed && (
          <Button look="danger" press={erase}>
            Erase for good
          </Button>
        )}
      </div>
    </Dialog>
  );
}

function Doomed({ project: { root, sessions, log_rows, runs, files } }: { project: PurgedProject }): JSX.Element {
  return (
    <li>
      <strong title={root}>{lastPart(root)}</strong>: {count(log_rows, "log entry", "log entries")} of{" "}
      {count(sessions.length, "session")}, and {count(runs, "run")}
      {files.length > 0 && <p class="faint">With what they wrote to {files.map(lastPart).join(", ")}</p>}
    </li>
  );
}

function choices(projects: PurgedProject[]): [string, string][] {
  const choice = (narrowing: Narrowing, text: string): [string, string] => [JSON.stringify(narrowing), text];
  const own = projects.flatMap(({ root, sessions }) => [
    choice({ project: root }, `Only ${lastPart(root)}`),
    ...sessions.map((session) =>
      choice({ project: root, session }, `Session ${session.slice(0, 8)} in ${lastPart(root)}`),
    ),
  ]);
  return [choice({}, "Every project"), ...own];
}
