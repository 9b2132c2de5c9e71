import type { Layer, Place } from "../protocol";

export const LAYERS: [Layer, string][] = [
  ["preferences", "Preferences"],
  ["guidelines", "Guidelines"],
  ["area_context", "Area context"],
  ["technical", "Technical"],
];

export const PLACES: [Place, string][] = [
  ["personal", "Personal"],
  ["shared", "Shared"],
  ["global", "Global"],
];
