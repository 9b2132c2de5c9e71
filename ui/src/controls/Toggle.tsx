import type { JSX } from "preact";

interface Props {
  label: string;
  on: boolean;
  change: (on: boolean) => void;
  describedBy?: string;
}

export function Toggle({ label, on, change, describedBy }: Props): JSX.Element {
  return (
    <button
      type="button"
      role="switch"
      aria-label={label}
      aria-describedby={describedBy}
      aria-checked={on}
      onClick={() => change(!on)}
    >
      <span class="track" />
    </button>
  );
}
