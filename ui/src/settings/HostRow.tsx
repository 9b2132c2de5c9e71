import type { JSX } from "preact";
import { call } from "../api";
import { Prose } from "../controls/Prose";
import { Toggle } from "../controls/Toggle";
import type { HostState, HostView } from "../protocol";
import { showError } from "../shell/Toasts";

const STATES: Record<HostState, string> = {
  connected: "Connected. Its sessions are recorded, and get your memories.",
  needs_attention: "Needs attention.",
  off: "Switched off. Nothing is recorded or recalled there.",
  offered: "Found on this machine, and not connected yet.",
  not_found: "Not found on this machine.",
};

export function HostRow({ host: { id, name, state, problem } }: { host: HostView }): JSX.Element {
  const change = (on: boolean): void => void call("SwitchHost", { id, on }).catch(showError);
  return (
    <div class="setting host">
      <div>
        <h3>{name}</h3>
        <p class={problem ? "host-problem" : "faint"}>
          <Prose text={problem ? `${problem.message}. ${problem.remedy}` : STATES[state]} />
        </p>
      </div>
      <Toggle label={`Use memlamp in ${name}`} on={state === "connected" || problem !== null} change={change} />
    </div>
  );
}
