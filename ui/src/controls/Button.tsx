import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { showError } from "../shell/Toasts";

interface Props {
  /** If it returns a promise, the button ignores presses until that settles, and a rejection is shown. */
  press: () => unknown;
  look?: "primary" | "danger";
  /** For a screen reader, where the text alone does not say what the button acts on. */
  label?: string;
  children: ComponentChildren;
}

export function Button({ press, look, label, children }: Props): JSX.Element {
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
    <button type="button" class={`button ${look ?? ""}`} aria-label={label} aria-disabled={busy} onClick={run}>
      {children}
    </button>
  );
}
