import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { showError } from "../shell/Toasts";

interface Props {
  /** If it returns a promise, the button ignores presses until that settles, and a rejection is shown. */
  press: () => unknown;
  look?: "primary" | "danger" | "link";
  /** For a screen reader, where the text alone does not say what the button acts on. */
  label?: string;
  /** Shown under the pointer. */
  hint?: string;
  /** Whether its dialog starts on it. */
  autofocus?: boolean;
  children: ComponentChildren;
}

export function Button({ press, look, label, hint, autofocus, children }: Props): JSX.Element {
  const [busy, setBusy] = useState(false);
  const run = async (event: MouseEvent): Promise<void> => {
    // By a double click's second half, another action may be under the pointer.
    if (busy || event.detail > 1) return;
    setBusy(true);
    await Promise.resolve(press()).catch(showError);
    setBusy(false);
  };
  // `disabled` would drop the keyboard's focus.
  return (
    <button
      type="button"
      class={look === "link" ? look : `button ${look ?? ""}`}
      aria-label={label}
      title={hint}
      autofocus={autofocus}
      aria-disabled={busy}
      onClick={run}
    >
      {children}
    </button>
  );
}
