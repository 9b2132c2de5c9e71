import type { JSX } from "preact";

const STROKES = {
  history: "M2.5 8a5.5 5.5 0 1 0 1.7-4L2.5 5.7M2.5 2.7v3h3M8 5v3.2l2 1.3",
  inbox: "M2 9.5 4 3h8l2 6.5V13H2zM2 9.5h3.5l1 1.5h3l1-1.5H14",
  memories: "M4 2h8a.5.5 0 0 1 .5.5V14L8 11l-4.5 3V2.5A.5.5 0 0 1 4 2z",
  activity: "M1.5 8.5H4l2-5.5 4 10 2-4.5h2.5",
  settings:
    "M2 4.5h6.5m4 0H14M2 11.5h1.5m4 0H14M10.5 2.5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zm-5 7a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zm3.3 7.8 3.2 3.2",
  chevron: "m6 4 4 4-4 4",
  pin: "M5.5 2h5M6.5 2v4.5L4 10h8L9.5 6.5V2M8 10v4",
  pencil: "m2.5 13.5.8-3.3 7.7-7.7 2.5 2.5-7.7 7.7zM9.5 4 12 6.5",
  shield: "M8 1.8 13 3.6v4c0 3-2 5.4-5 6.6-3-1.2-5-3.6-5-6.6v-4zM5.8 8l1.6 1.6 2.8-3.2",
  pause: "M5.5 3.5v9m5-9v9",
  warning: "M8 2.2 14.3 13.3H1.7zM8 6.5v3m0 1.9v.1",
  check: "m3 8.5 3.2 3.2L13 4.5",
  cross: "m4 4 8 8m0-8-8 8",
  undo: "M5.5 3 2.5 6l3 3M2.5 6h7.2a3.5 3.5 0 0 1 0 7H7",
  clock: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM8 5v3.2l2 1.3",
};

export type IconName = keyof typeof STROKES;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={STROKES[name]} />
    </svg>
  );
}
