/** A check as the fields of a form. */

import type { Check, Trigger } from "../protocol";

export type Key = "match" | "path" | "unless" | "unless_ran" | "unless_edited" | "unless_asked";

export interface CheckForm {
  on: Trigger;
  values: Partial<Record<Key, string>>;
  enabled: boolean;
  /** A check that cannot be read has no fields, so it is mended as it was typed. */
  text?: string;
}

export interface FormField {
  key: Key;
  label: string;
  example?: string;
}

export const TRIGGERS: [Trigger, string][] = [
  ["command", "Before a command"],
  ["edit", "Before an edit to a file"],
  ["tool", "Before a tool call"],
  ["finish", "At the end of a turn"],
];

const ASKED: FormField = { key: "unless_asked", label: "Unless your prompt has" };
const RAN: FormField = { key: "unless_ran", label: "Unless this ran since the last edit" };
const EDITED: FormField = { key: "unless_edited", label: "Unless these files were edited" };
const AFTER: FormField = { key: "path", label: "Only if these files were edited" };

/** The fields that each trigger allows. Most checks need only the first two. */
export const FIELDS: Record<Trigger, FormField[]> = {
  command: [
    { key: "match", label: "That starts with", example: "gh pr create" },
    { key: "unless", label: "Unless it has", example: "--draft" },
    ASKED,
    RAN,
    AFTER,
    EDITED,
  ],
  edit: [
    { key: "path", label: "In these files", example: "src/**/*.ts" },
    { key: "match", label: "That adds a line with", example: "console\\.log" },
    { key: "unless", label: "Unless that line has" },
    ASKED,
  ],
  tool: [
    { key: "match", label: "Whose name starts with", example: "create_issue" },
    { key: "unless", label: "Unless its input has", example: "label: triage" },
    ASKED,
    RAN,
    AFTER,
    EDITED,
  ],
  finish: [
    { ...AFTER, example: "src/**" },
    { ...RAN, example: "pnpm test" },
    { key: "match", label: "Only if the answer has" },
    { key: "unless", label: "Unless the answer has" },
    ASKED,
    EDITED,
  ],
};

export function holdsGlobs(key: Key): boolean {
  return key === "path" || key === "unless_edited";
}

export function formOf(check: Check | undefined): CheckForm {
  if (!check) return { on: "command", values: {}, enabled: true };
  if (!check.on || check.problem) return { ...formOf(undefined), text: check.text };
  const values = FIELDS[check.on].map(({ key }) => [key, [check[key] ?? ""].flat().join("\n")]);
  return { on: check.on, values: Object.fromEntries(values), enabled: check.enabled };
}

/** JSON, which the worker reads as it does YAML. A space at the end of a pattern counts, so none is trimmed. */
export function textOf({ on, values, enabled, text }: CheckForm): string {
  const entries = FIELDS[on].flatMap(({ key }) => {
    const value = values[key] ?? "";
    if (!value.trim()) return [];
    return [[key, holdsGlobs(key) ? value.split("\n").filter((line) => line.trim()) : value]];
  });
  return text ?? JSON.stringify({ on, ...Object.fromEntries(entries), enabled });
}

/** The worker's refusal, with the form's labels for the check's keys. */
export function explain(refusal: string, form: CheckForm): string {
  const cause = refusal.replace(/^the check .* cannot be used: /, "");
  if (form.text !== undefined) return cause;
  const labelled = (text: string, { key, label }: FormField): string => text.replaceAll(`\`${key}\``, `“${label}”`);
  return FIELDS[form.on].reduce(labelled, cause.replace(/^`on: \w+` needs/, "fill in"));
}
