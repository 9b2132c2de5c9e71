import type { JSX } from "preact";
import { call } from "../api";
import { Toggle } from "../controls/Toggle";
import type { Project } from "../protocol";
import { showError } from "../shell/Toasts";

export const NEVER_RECORD = "Never record this project";

/** One project's entry in `recording.never`. */
export function NeverRecordRow({ project }: { project: Project }): JSX.Element {
  const change = (never: boolean): void =>
    void call("SetNeverRecorded", { project: project.workspace.root, never }).catch(showError);
  return (
    <div class="setting">
      <div>
        <h3>{NEVER_RECORD}</h3>
        <p class="faint">Nothing from it is logged or sent, and the lamp stays green. Recall goes on.</p>
      </div>
      <Toggle label={NEVER_RECORD} on={project.never_recorded} change={change} />
    </div>
  );
}
