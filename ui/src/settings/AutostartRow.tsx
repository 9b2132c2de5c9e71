import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { inspectDesktop, setAutostart } from "../api";
import { Toggle } from "../controls/Toggle";
import { useNotices } from "../live";
import { showError } from "../shell/Toasts";

/** The desktop keeps this one, not `config.toml`. */
export function AutostartRow(): JSX.Element {
  const [on, setOn] = useState<boolean>();
  useNotices(["settings"], () => inspectDesktop().then((desktop) => setOn(desktop.autostart)));
  const change = (wanted: boolean): void => void setAutostart(wanted).then(() => setOn(wanted), showError);
  return (
    <div class="setting">
      <div>
        <h3>Start at login</h3>
        <p class="faint">Show the lamp in the tray when you log in.</p>
      </div>
      {on !== undefined && <Toggle label="Start at login" on={on} change={change} />}
    </div>
  );
}
