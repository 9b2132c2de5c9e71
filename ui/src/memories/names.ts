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

/** The key under which the path of the memory that is shown is kept. */
export const CHOSEN_MEMORY = "memories.chosen";
