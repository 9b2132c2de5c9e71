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

export const LAYER_MEANINGS: Record<Layer, string> = {
  preferences: "your taste",
  guidelines: "rules to follow",
  area_context: "about some files",
  technical: "facts",
};

export const PLACE_MEANINGS: Record<Place, string> = {
  personal: "only you",
  shared: "your team, by git",
  global: "all your projects",
};

/** The key under which the path of the memory that is shown is kept. */
export const CHOSEN_MEMORY = "memories.chosen";
