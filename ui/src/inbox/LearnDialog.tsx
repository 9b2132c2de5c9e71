import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { call } from "../api";
import { Button } from "../controls/Button";
import { Dialog } from "../controls/Dialog";
import { capitalized, count, lastPart } from "../format";
import type { LearningPlan, Project, SessionsImported } from "../protocol";
import { importSessions, type Planned, totalCost, usePlan } from "./plan";

interface Props {
  /** Every project if absent. */
  project?: Project;
  close: () => void;
  started?: () => void;
}

export function LearnDialog(props: Props): JSX.Element {
  return <PlanDialog {...props} planned={usePlan(props.project)} />;
}

export function PlanDialog({ planned, project, close, started }: Props & { planned: Planned }): JSX.Element {
  const [failure, setFailure] = useState<string>();
  const { past, plan, error = failure } = planned;
  const [progress, setProgress] = useState<SessionsImported>();
  const isOpen = useRef(true);
  useEffect(
    () => () => {
      isOpen.current = false;
    },
    [],
  );
  // Closing the dialog stops the import, and then nothing is sent.
  const learn = async (): Promise<void> => {
    const imported = await importSessions(project, false, (report) => {
      setProgress(report);
      return isOpen.current;
    });
    if (!imported) return;
    await call("Learn", { project: project?.workspace.root, dry_run: false });
    started?.();
    close();
  };
  return (
    <Dialog title="Learn from your prompts" wide close={close}>
      {error && <p class="error">{error}</p>}
      {!plan && !error && <p role="status">Counting your past sessions…</p>}
      {plan && <Plan plan={plan} unlogged={past?.sessions ?? 0} />}
      {progress && (
        <progress aria-label="Transcripts read" value={progress.transcripts_read} max={progress.transcripts} />
      )}
      <div class="actions">
        <Button press={close}>Cancel</Button>
        {plan && plan.projects.length > 0 && (
          <Button
            look="primary"
            press={() => learn().catch((refusal: unknown) => setFailure(capitalized(String(refusal))))}
          >
            Learn
          </Button>
        )}
      </div>
    </Dialog>
  );
}

/** Which projects' prompts would go where, and at what cost. */
function Plan({ plan, unlogged }: { plan: LearningPlan; unlogged: number }): JSX.Element {
  const { projects, left_out } = plan;
  return (
    <>
      <p>
        {projects.length === 0
          ? "There are no new prompts to learn from."
          : `This sends what you typed, and the descriptions of your memories, to a model: ${totalCost(plan)}. ` +
            "Nothing is saved until you accept it."}
      </p>
      <ul class="plan">
        {projects.map((one, at) => (
          <li key={at}>
            <strong title={one.project}>{lastPart(one.project)}</strong>: {count(one.prompts, "prompt")} of{" "}
            {count(one.sessions, "session")}, {totalCost({ ...plan, projects: [one] })}
            <p class="faint">Sent to {one.destination}</p>
          </li>
        ))}
        {left_out.map(({ project, why }) => (
          <li key={project + why}>
            <strong title={project}>{lastPart(project)}</strong> is left out
            <p class="faint">{why}</p>
          </li>
        ))}
      </ul>
      {projects.length > 0 && (
        <p class="faint">
          {unlogged > 0 && `First, ${count(unlogged, "past session")} will be put in the log, with secrets taken out. `}
          Calls stop at the daily cap. Afterwards memlamp goes on learning as new prompts gather, unless you turn that
          off in Settings.
        </p>
      )}
    </>
  );
}
