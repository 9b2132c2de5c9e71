import type { JSX } from "preact";
import { Icon } from "../controls/Icon";
import { count, dollars, words } from "../format";
import type { Page, Status } from "../protocol";
import { LampSwitch } from "./LampSwitch";
import { SECTIONS } from "./shortcuts";
import { Toasts } from "./Toasts";

export interface ShellProps {
  status: Status;
  page: Page;
  show: (page: Page) => void;
}

const SHOWN = ["history", "inbox", "memories", "activity", "settings"] as const;

export function Sidebar({ status, page, show }: ShellProps): JSX.Element {
  const current = page === "review" ? "history" : page;
  const { today, daily_cap_usd: cap } = status;
  return (
    <aside>
      <LampSwitch lamp={status.lamp} />
      <nav aria-label="Sections">
        {SHOWN.map((section) => (
          <button
            key={section}
            type="button"
            aria-current={section === current ? "page" : undefined}
            aria-keyshortcuts={`Control+${SECTIONS.indexOf(section) + 1}`}
            title={`Ctrl+${SECTIONS.indexOf(section) + 1}`}
            onClick={() => show(section)}
          >
            <Icon name={section} />
            {words(section)}
            {section === "history" && status.held_runs > 0 && (
              <span class="badge">
                {status.held_runs}
                <span class="spoken"> to review</span>
              </span>
            )}
            {section === "inbox" && status.suggestions > 0 && (
              <span class="badge badge-calm">
                {status.suggestions}
                <span class="spoken"> waiting</span>
              </span>
            )}
          </button>
        ))}
      </nav>
      <Toasts />
      <footer>
        <p>
          <span class="faint">Today</span>
          <span>
            {dollars(today.cost_usd)} <span class="faint">of {dollars(cap)}</span>
          </span>
        </p>
        <progress aria-label="Spent today, against the cap" value={today.cost_usd} max={cap || 1} />
        <p class="faint">{count(today.calls, "model call")}</p>
      </footer>
    </aside>
  );
}
