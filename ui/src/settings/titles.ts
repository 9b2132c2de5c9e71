/** What the window calls the settings and their groups. One that is not listed goes by its key. */

import { words } from "../format";
import type { SettingView } from "../protocol";

const TITLES: Record<string, string> = {
  writer: "Who writes memories",
  "runs.hold_all": "Ask before saving a memory",
  "runs.timeout_seconds": "Model timeout, in seconds",
  "checks.enabled": "Stop mistakes with checks",
  "budget.daily_usd": "Daily cap, in dollars",
  "budget.daily_calls": "Daily cap, in calls",
  "privacy.patterns": "More secrets to redact",
  "recording.projects": "Projects to record",
  "recording.opted_in": "Folders that are opted in",
  "recording.never": "Folders never to record",
  "recording.unattended": "Unattended sessions",
  "log.retention_days": "Days to keep the log",
  "log.max_megabytes": "Size of the log, in MB",
  "history.max_megabytes": "Size of the history, in MB",
  "memories.default_shared": "Share new memories",
  "memories.contributor": "Your name on shared memories",
  "memories.folder": "Memory folder",
  "judge.model": "Model that reads each turn",
  "draft.model": "Model that writes memories",
  "draft.source": "What that model sees",
  "draft.fork_max_tokens": "Largest session to fork, in tokens",
  "provider.url": "Your own endpoint",
  "provider.key_variable": "Variable with the endpoint's key",
  "learn.automatic": "Keep learning from your prompts",
  "injection.enabled": "Give memories at the start",
  "injection.max_chars": "Room for memories",
  "injection.preferences": "Preferences",
  "injection.guidelines": "Guidelines",
  "injection.area_context": "Pinned area context",
  "injection.technical": "Pinned technical memories",
  "injection.recent_work_chars": "Room for recent work",
  "recall.prompts": "Recall for a prompt",
  "recall.errors": "Recall for a failed command",
  "recall.announce": "Say what was recalled",
  "recall.model_idle_seconds": "Free memory when idle, in seconds",
  "hooks.read.mode": "Recall for a file",
  "hooks.read.max_blocks": "Most reads to block",
  "hooks.correction.escalate": "After a correction",
  "hooks.stop.mode": "Ask the agent to save",
  "hooks.stop.schedule": "When to ask",
  "notifications.updated": "Notify of updates",
  "notifications.held": "Notify of runs to review",
  "notifications.failing": "Notify of failures",
  "notifications.pause_ended": "Notify when a pause ends",
};

export const GENERAL = "General";

/** In the order shown, each with the keys that it holds, or their beginnings. The few that most people need come first. */
const SECTIONS: [string, string[]][] = [
  [GENERAL, ["checks.enabled", "runs.hold_all", "budget.daily_usd", "privacy.patterns", "writer"]],
  ["Notifications", ["notifications."]],
  ["Recording", ["recording.", "log.", "history."]],
  ["Memories", ["memories.", "learn."]],
  ["Models", ["judge.", "draft.", "provider.", "budget.", "runs."]],
  ["At a session's start", ["injection."]],
  ["During a session", ["recall.", "hooks.read."]],
  ["When the agent writes memories", ["hooks."]],
  ["Other", [""]],
];

export function titleOf(key: string): string {
  return TITLES[key] ?? words(key);
}

/** Every section's title and settings, even if it has none. */
export function bySection(settings: SettingView[]): [string, SettingView[]][] {
  const left = new Set(settings);
  const take = (start: string): SettingView[] =>
    [...left].filter((setting) => setting.key.startsWith(start) && left.delete(setting));
  return SECTIONS.map(([title, starts]) => [title, starts.flatMap(take)]);
}
