import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call, inspectDesktop } from "../api";
import { Button } from "../controls/Button";
import { Icon } from "../controls/Icon";
import { Prose } from "../controls/Prose";
import { capitalized } from "../format";
import { HISTORY_FILTER, type HistoryFilter } from "../history/filter";
import { keep } from "../kept";
import type { Page, PauseView, ProblemKind } from "../protocol";
import { forWindow } from "../wording";
import type { ShellProps } from "./Sidebar";

const SHORTCUTS: Partial<Record<ProblemKind, [Page, string]>> = {
  held: ["review", "Review"],
  runs: ["history", "History"],
  over_cap: ["settings", "Settings"],
  settings: ["settings", "Settings"],
  plugin: ["settings", "Settings"],
  check: ["memories", "Memories"],
};

const NO_TRAY =
  "memlamp works all the same, and the lamp in this window is its switch. On GNOME, turn on the AppIndicator " +
  "extension; elsewhere, add a status tray to the panel. The lamp appears there by itself.";

/** Why memory is not being kept, or not all of it, and what to do. */
export function Banners({ status, page, show }: ShellProps): JSX.Element {
  const [lacksTray, setLacksTray] = useState(false);
  useEffect(() => void inspectDesktop().then((desktop) => setLacksTray(!desktop.tray_host)), []);
  const goTo = (wanted: Page): void => {
    // A filter that was set for something else could hide the run in question.
    if (wanted === "history") keep<HistoryFilter>(HISTORY_FILTER, {});
    show(wanted);
  };
  return (
    <section class="banners" aria-label="Pauses and problems" aria-live="polite">
      {status.pauses.map((pause) => (
        <PauseBanner key={JSON.stringify(pause)} pause={pause} />
      ))}
      {status.problems.map(({ kind, message, remedy }) => {
        const shortcut = SHORTCUTS[kind];
        return (
          <Banner key={message} icon="warning" title={message} text={remedy}>
            {shortcut && shortcut[0] !== page && <Button press={() => goTo(shortcut[0])}>{shortcut[1]}</Button>}
          </Banner>
        );
      })}
      {lacksTray && (
        <Banner icon="warning" title="This desktop has no tray to show the lamp in" text={NO_TRAY}>
          <Button press={() => setLacksTray(false)}>Dismiss</Button>
        </Banner>
      )}
    </section>
  );
}

function PauseBanner({ pause }: { pause: PauseView }): JSX.Element {
  const { cause } = pause;
  const canResume =
    typeof cause === "string" ? cause !== "environment" && cause !== "unreadable_setting" : "client_setting" in cause;
  const resume = (): Promise<unknown> => call("Resume", { reach: pause.reach, parts: [pause.part], only: pause });
  return (
    <Banner icon="pause" title={pause.description} text={canResume ? "" : pause.remedy}>
      {canResume && (
        <Button press={resume} label={`Resume: ${pause.description}`}>
          Resume
        </Button>
      )}
    </Banner>
  );
}

interface BannerProps {
  icon: "pause" | "warning";
  title: string;
  text: string;
  children: ComponentChildren;
}

function Banner({ icon, title, text, children }: BannerProps): JSX.Element {
  return (
    <div class={`banner banner-${icon}`}>
      <Icon name={icon} />
      <p>
        <strong>
          <Prose text={capitalized(forWindow(title))} />
        </strong>
        <Prose text={forWindow(text)} />
      </p>
      {children}
    </div>
  );
}
