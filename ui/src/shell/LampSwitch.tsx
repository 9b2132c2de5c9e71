import type { JSX } from "preact";
import partlyPaused from "../../../icons/partly_paused.svg";
import paused from "../../../icons/paused.svg";
import quit from "../../../icons/quit.svg";
import recording from "../../../icons/recording.svg";
import warning from "../../../icons/warning.svg";
import working from "../../../icons/working.svg";
import { call } from "../api";
import type { Lamp } from "../protocol";
import { showError } from "./Toasts";

const LOOKS: Record<Lamp, { image: string; title: string; detail: string }> = {
  recording: { image: recording, title: "Recording", detail: "Click to pause" },
  working: { image: working, title: "Recording", detail: "Updating memory…" },
  partly_paused: { image: partlyPaused, title: "Recording", detail: "Paused in part" },
  warning: { image: warning, title: "Recording", detail: "Needs attention" },
  paused: { image: paused, title: "Paused", detail: "Click to resume" },
  quit: { image: quit, title: "Off", detail: "Click to resume" },
};

export function LampSwitch({ lamp }: { lamp: Lamp }): JSX.Element {
  const { image, title, detail } = LOOKS[lamp];
  return (
    <button
      type="button"
      class={`lamp lamp-${lamp}`}
      role="switch"
      aria-label="Recording"
      aria-describedby="lamp-detail"
      aria-checked={lamp !== "paused" && lamp !== "quit"}
      onClick={() => call("Switch", {}).catch(showError)}
    >
      <span class="glow">
        <img src={image} alt="" />
      </span>
      <span class="lamp-title">
        {title}
        <span class="track" />
      </span>
      <span id="lamp-detail" class="faint">
        {detail}
      </span>
    </button>
  );
}
