import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../api";
import { Button } from "../controls/Button";
import { Dialog } from "../controls/Dialog";
import { Prose } from "../controls/Prose";
import { capitalized, count, moment, number } from "../format";
import { useKept } from "../kept";
import type { CheckTrial, MemoryDetail, MemoryRef, Workspace } from "../protocol";
import { showDone } from "../shell/Toasts";
import { CheckFields } from "./CheckFields";
import { type CheckForm, explain, formOf, textOf } from "./form";

interface Props {
  /** As it was when editing began. The worker refuses the edit if the file has changed since. */
  original: MemoryDetail;
  /** Among the memory's checks. One past the last adds a check. */
  position: number;
  memory: MemoryRef;
  triedIn?: Workspace;
  close: () => void;
}

export function CheckEditor({ original, position, memory, triedIn, close }: Props): JSX.Element {
  const before = original.checks[position];
  // Escape, or the memory leaving the list, keeps what was typed for the next time. Cancel does not.
  const [draft, setDraft] = useKept<CheckForm | undefined>(`check.${original.path}.${before?.id}`, undefined);
  const form = draft ?? formOf(before);
  const text = textOf(form);
  const [trials, setTrials] = useState<CheckTrial[]>([]);
  const [error, setError] = useState<string>();
  const refused = (refusal: unknown): void => setError(capitalized(explain(String(refusal), form)));
  const outcome = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (error || trials.length > 0) outcome.current?.scrollIntoView({ block: "nearest" });
  }, [error, trials]);
  const finish = (): void => {
    setDraft(undefined);
    close();
  };
  const change = (typed: CheckForm): void => {
    setDraft(typed);
    setTrials([]);
    setError(undefined);
  };
  const tryOut = async (workspace: Workspace): Promise<void> =>
    call("TryChecks", { workspace, checks: [text] }).then(setTrials, refused);

  /** An empty text removes the check. */
  const save = async (saved: string): Promise<void> => {
    if (before && saved === textOf(formOf(before))) return finish();
    const checks = original.checks.map((check) => check.text);
    checks[position] = saved;
    try {
      const { run } = await call("UpdateMemory", { memory, fields: { checks }, unchanged_from: original.digest });
      finish();
      showDone(saved ? "Saved." : "The check is removed.", run);
    } catch (refusal) {
      refused(refusal);
    }
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    void save(text);
  };

  return (
    <Dialog title={before ? "Change the check" : "Add a check"} close={close} wide>
      <form class="check-editor" onSubmit={submit}>
        <CheckFields form={form} change={change} />
        <div ref={outcome} role="status">
          {error && (
            <p class="error">
              <Prose text={error} />
            </p>
          )}
          {trials.map((trial) => (
            <Trial key={trial.check.id} trial={trial} />
          ))}
        </div>
        <div class="actions">
          {triedIn && (
            <Button hint="See where it would have stopped the agent" press={() => tryOut(triedIn)}>
              Try on the log
            </Button>
          )}
          {before && <Button press={() => save("")}>Remove</Button>}
          <span class="spring" />
          <Button press={finish}>Cancel</Button>
          <button type="submit" class="button primary">
            Save
          </button>
        </div>
      </form>
    </Dialog>
  );
}

function Trial({ trial: { check, turns, hits, objection } }: { trial: CheckTrial }): JSX.Element {
  return (
    <div class="check-trial">
      <p>
        <Prose text={check.description} />
      </p>
      <p class="faint">
        It would have stopped the agent in {number(hits.length)} of {count(turns, "logged turn")}.
      </p>
      {objection && <p class="check-warning">Take care: {objection}.</p>}
      <ul class="moments">
        {hits.map(({ row, at, prompt, excerpt }) => (
          <li key={row} title={prompt}>
            <span class="faint">{moment(at)}</span>
            <code>{excerpt}</code>
          </li>
        ))}
      </ul>
    </div>
  );
}
