import type { ComponentChildren, JSX } from "preact";

/** A control under its caption. */
export function Field({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
    <label class="field">
      {label}
      {children}
    </label>
  );
}
