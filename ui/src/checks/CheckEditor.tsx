import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api";
import { Button } from "../controls/Button";
import { Dialog } from "../controls/Dialog";
import { Prose } from "../controls/Prose";
import { capitalized, count, moment, number } from "../format";
import type { CheckTrial, MemoryDetail, MemoryRef, Workspace } from "../protocol";
import { showDone } from "../shell/Toasts";

const KEYS =
  "`on` is `command`, `edit`, `tool` or `finish`. `match`, `unless`, `unless_ran` and `unless_asked` take a regular " +
  "expression, and `path` and `unless_edited` a glob.";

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
  const before = original.checks[position]?.text;
  const [text, setText] = useState(before ?? "");
  const [trials, setTrials] = useState<CheckTrial[]>([]);
  const [error, setError] = useState<string>();
  const refused = (refusal: unknown): void => setError(capitalized(String(refusal)));
  const change = (typed: string): void => {
    setText(typed);
    setTrials([]);
    setError(undefined);
  };
  const tryOut = async (workspace: Workspace): Promise<void> =>
    call("TryChecks", { workspace, checks: [text] }).then(setTrials, refused);

  /** An empty text removes the check. */
  const save = async (saved: string): Promise<void> => {
    if (saved === before) return close();
    const checks = original.checks.map((check) => check.text);
    checks[position] = saved;
    try {
      const { run } = await call("UpdateMemory", { memory, fields: { checks }, unchanged_from: original.digest });
      close();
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
    <Dialog title={before === undefined ? "Add a check" : "Change the check"} close={close} wide>
      <form class="check-editor" onSubmit={submit}>
        <label>
          When to stop the agent
          <textarea
            rows={3}
            required
            spellcheck={false}
            placeholder="on: command, match: 'gh pr create', unless: '--draft'"
            value={text}
            onInput={(event) => change(event.currentTarget.value)}
          />
        </label>
        <div class="faint">
          <Prose text={KEYS} />
        </div>
        <p class="error" role="alert">
          {error}
        </p>
        <div role="status">
          {trials.map((trial) => (
            <Trial key={trial.check.id} trial={trial} />
          ))}
        </div>
        <div class="actions">
          {triedIn && <Button press={() => tryOut(triedIn)}>Try on the log</Button>}
          {before !== undefined && <Button press={() => save("")}>Remove</Button>}
          <span class="spring" />
          <Button press={close}>Cancel</Button>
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
        It would have fired in {number(hits.length)} of {count(turns, "logged turn")}.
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
