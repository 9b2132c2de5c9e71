import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call } from "../api";
import { Icon } from "../controls/Icon";
import { Prose } from "../controls/Prose";
import { capitalized } from "../format";
import type { Run } from "../protocol";

interface Toast {
  text: string;
  isError?: boolean;
  undoes?: Run | null;
}

const SHOWN_MS = 8000;

let present: (toast: Toast) => void = () => {};

/** Says what was done, and offers to undo it if that made a run. */
export function showDone(text: string, undoes?: Run | null): void {
  present({ text, undoes });
}

export function showError(error: unknown): void {
  present({ text: capitalized(String(error)), isError: true });
}

export function Toasts(): JSX.Element {
  const [toast, setToast] = useState<Toast>();
  const [attended, setAttended] = useState(false);
  present = (next) => {
    setAttended(false);
    setToast(next);
  };
  useEffect(() => {
    if (attended || toast?.isError) return;
    const timer = setTimeout(() => setToast(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [toast, attended]);

  const run = toast?.undoes;
  const attend = (): void => setAttended(true);
  const leave = (): void => setAttended(false);
  return (
    <div class="toasts" role="status" onMouseEnter={attend} onMouseLeave={leave} onFocusIn={attend} onFocusOut={leave}>
      {toast && (
        <div class="toast">
          <span>
            {toast.isError && <Icon name="warning" />} <Prose text={toast.text} />
          </span>
          {run && (
            <button
              type="button"
              onClick={() => call("Undo", { id: run.id }).then(() => showDone("Undone."), showError)}
            >
              Undo
            </button>
          )}
          <button type="button" class="dismiss" aria-label="Dismiss" onClick={() => setToast(undefined)}>
            <Icon name="cross" />
          </button>
        </div>
      )}
    </div>
  );
}
