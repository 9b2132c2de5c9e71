import type { MemoryRef, Project, RunState } from "../protocol";

export const HISTORY_FILTER = "history.filter";

export interface HistoryFilter {
  project?: Project;
  state?: RunState | "";
  search?: string;
  /** Only the changes to this memory. */
  memory?: { title: string; reference: MemoryRef };
}
