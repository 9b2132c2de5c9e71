import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { inspectDesktop, setAutostart } from "../api";
import { Toggle } from "../controls/Toggle";
import { showError } from "../shell/Toasts";

/** The desktop keeps this one, not `config.toml`. */
export function AutostartRow(): JSX.Element {
  const [on, setOn] = useState<boolean>();
  useEffect(() => {
    const read = (): void => void inspectDesktop().then((desktop) => setOn(desktop.autostart));
    read();
    // The tray's menu changes it too.
    window.addEventListener("focus", read);
    return () => window.removeEventListener("focus", read);
  }, []);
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
