import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api";
import { Button } from "../controls/Button";
import { Dialog } from "../controls/Dialog";
import { count, lastPart, moment } from "../format";
import { useLive } from "../live";
import { showDone } from "./Toasts";

const STRETCH_MS = 15 * 60 * 1000;

/** Purging is the one act that cannot be undone, so it says what would go and starts on Cancel. */
export function ForgetDialog({ close }: { close: () => void }): JSX.Element {
  // Fixed when the question is asked, so that thinking it over does not move the stretch.
  const [since] = useState(() => Date.now() - STRETCH_MS);
  const { reply: doomed, error } = useLive("Purge", { since, dry_run: true }, ["log", "run"]);
  const files = [...new Set(doomed?.files.map(lastPart))];
  const forget = async (): Promise<void> => {
    const purged = await call("Purge", { since, dry_run: false }).finally(close);
    showDone(`Erased ${count(purged.log_rows, "log entry", "log entries")} and ${count(purged.runs, "run")}.`);
  };
  return (
    <Dialog title="Forget the last 15 minutes?" close={close}>
      <p>This erases what memlamp recorded since {moment(since)}, in every project. It cannot be undone.</p>
      <ul class="doomed" aria-live="polite">
        {error && <li class="error">{error}</li>}
        {doomed && <li>{count(doomed.log_rows, "log entry", "log entries")}</li>}
        {doomed && <li>{count(doomed.runs, "run")}</li>}
        {files.length > 0 && <li>The changes to {files.join(", ")}</li>}
      </ul>
      <p class="faint">Your coding agent keeps its own transcripts, which this does not touch.</p>
      <div class="actions">
        <Button press={close}>Cancel</Button>
        {doomed && (
          <Button look="danger" press={forget}>
            Forget for good
          </Button>
        )}
      </div>
    </Dialog>
  );
}
