import type { JSX } from "preact";
import { Icon } from "./Icon";

interface Props {
  label: string;
  value: string;
  change: (value: string) => void;
}

export function Search({ label, value, change }: Props): JSX.Element {
  return (
    <span class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        spellcheck={false}
        value={value}
        onInput={(event) => change(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Escape" && change("")}
      />
    </span>
  );
}
