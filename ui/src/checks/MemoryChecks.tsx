import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api";
import { Button } from "../controls/Button";
import { Prose } from "../controls/Prose";
import { Toggle } from "../controls/Toggle";
import { count, number } from "../format";
import { useLive } from "../live";
import type { CheckAuthor, CheckState, CheckView, MemoryDetail, MemoryRef, Workspace } from "../protocol";
import { showDone, showError } from "../shell/Toasts";
import { CheckEditor } from "./CheckEditor";

const MOST_CHECKS = 4;

const AUTHORS: Record<CheckAuthor, string> = {
  user: "Yours",
  model: "Written by a model",
  repository: "The repository's",
};

const WARNINGS: Partial<Record<CheckState, string>> = {
  doubted: "The agent overruled it three times in a row. Keep it, or switch it off?",
  retired: "Retired: the agent overruled it three times in a row.",
  unaccepted: "Someone else put this in the repository. It is off until you switch it on.",
};

interface Props {
  detail: MemoryDetail;
  memory: MemoryRef;
  /** Whose log a check is tried on. A global memory has no project of its own. */
  triedIn?: Workspace;
}

export function MemoryChecks({ detail, memory, triedIn }: Props): JSX.Element {
  const request = detail.checks.length > 0 ? { workspace: memory.workspace, memory: memory.name } : null;
  const { reply } = useLive("ListChecks", request, ["memories", "checks"]);
  const views = request ? (reply ?? []).filter((view) => view.file === detail.path) : [];
  const [editing, setEditing] = useState<{ original: MemoryDetail; position: number }>();
  const edit = (position: number): void => setEditing({ original: detail, position });
  return (
    <section class="checks" aria-label="Checks">
      <header>
        <h3>Checks</h3>
        {detail.checks.length < MOST_CHECKS && (
          <Button look="link" press={() => edit(detail.checks.length)}>
            Add a check
          </Button>
        )}
      </header>
      {detail.checks.length === 0 && <p class="faint">A check stops the agent just before it breaks this rule.</p>}
      {views.map((view) => (
        <CheckRow key={view.number} view={view} memory={memory} edit={() => edit(view.number - 1)} />
      ))}
      {editing && <CheckEditor {...editing} memory={memory} triedIn={triedIn} close={() => setEditing(undefined)} />}
    </section>
  );
}

function CheckRow({ view, memory, edit }: { view: CheckView; memory: MemoryRef; edit: () => void }): JSX.Element {
  const warning = WARNINGS[view.state];
  const setOn = async (on: boolean): Promise<void> => {
    const run = await call("SwitchCheck", { memory, check: view.id, on });
    showDone(on ? "The check is on." : "The check is off.", run);
  };
  return (
    <div class={`check check-${view.state}`}>
      <div>
        <p>
          <Prose text={view.description} />
        </p>
        {warning && <p class="check-warning">{warning}</p>}
        <p class="faint">{record(view)}</p>
        <div class="actions">
          {view.state === "doubted" && <Button press={() => setOn(true)}>Keep</Button>}
          <span class="faint">{AUTHORS[view.author]} ·</span>
          <Button look="link" press={edit} label={`Change check ${view.number}`}>
            Change or try
          </Button>
        </div>
      </div>
      {view.state !== "broken" && (
        <Toggle
          label={`Check ${view.number}`}
          on={view.state === "on" || view.state === "doubted"}
          change={(on) => void setOn(on).catch(showError)}
        />
      )}
    </div>
  );
}

function record({ stopped, heeded, overruled }: CheckView): string {
  if (stopped === 0) return "Has not stopped the agent yet";
  return `Stopped the agent ${count(stopped, "time")}: ${number(heeded)} heeded, ${number(overruled)} overruled`;
}
