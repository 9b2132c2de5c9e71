import type { JSX } from "preact";
import { useEffect, useId, useState } from "preact/hooks";
import { call } from "../api";
import { Icon } from "../controls/Icon";
import { Prose } from "../controls/Prose";
import { Select } from "../controls/Select";
import { Toggle } from "../controls/Toggle";
import { lastPart, words } from "../format";
import { useLive } from "../live";
import type { JsonValue, SettingView } from "../protocol";
import { showError } from "../shell/Toasts";
import { PatternTrial } from "./PatternTrial";
import { titleOf } from "./titles";

function asText(value: JsonValue): string {
  return Array.isArray(value) ? value.join("\n") : String(value);
}

function shown(value: JsonValue): string {
  if (typeof value === "boolean") return value ? "on" : "off";
  return asText(value) || "empty";
}

export function SettingRow({ setting, project }: { setting: SettingView; project?: string }): JSX.Element {
  const { key, kind, overrides } = setting;
  const title = titleOf(key);
  const id = useId();
  const current = asText(setting.value);
  // What is typed and not yet saved. It outlasts changes to other settings.
  const [draft, setDraft] = useState<string>();
  const [saved, setSaved] = useState(false);
  const typed = (text: string): JsonValue => (kind === "list" ? text.split("\n") : text);
  const check = draft === undefined ? null : { key, value: typed(draft), project, dry_run: true };
  const { error } = useLive("SetSetting", check, []);
  // A new value from the file replaces what was typed.
  useEffect(() => setDraft(undefined), [current]);

  const save = async (value: JsonValue): Promise<void> => {
    await call("SetSetting", { key, value, project, dry_run: false });
    setSaved(true);
  };
  const choose = (value: JsonValue): void => void save(value).catch(showError);
  const commit = (): void => {
    if (draft === undefined || (draft === current && !setting.problem)) setDraft(undefined);
    else {
      save(typed(draft)).then(
        // The field then shows the value as it was understood, without any quotes around it.
        () => setDraft((latest) => (latest === draft ? undefined : latest)),
        (refusal: unknown) => String(refusal) !== error && showError(refusal),
      );
    }
  };
  const field = {
    "aria-label": title,
    "aria-describedby": id,
    "aria-invalid": error !== undefined,
    spellcheck: false,
    value: draft ?? current,
    onInput: (event: { currentTarget: { value: string } }): void => {
      setSaved(false);
      setDraft(event.currentTarget.value);
    },
    onBlur: commit,
    onKeyDown: (event: KeyboardEvent): void => {
      if (event.key === "Escape") setDraft(undefined);
      if (event.key === "Enter" && kind !== "list") commit();
    },
  };
  const options = setting.choices.map((choice) => [choice, words(choice)] as const);

  return (
    <div class={`setting setting-${kind}`} data-key={key}>
      <div>
        <h3>
          {title} <code class="faint">{key}</code>
        </h3>
        <div id={id}>
          <p class="faint">
            <Prose text={setting.meaning.replace(`${title}. `, "")} />
          </p>
          {overrides.map(([root, value]) => (
            <p key={root} class="override" title={root}>
              <span class="chip">
                {project ? "Set for this project" : `Overridden in ${lastPart(root)}: ${shown(value)}`}
              </span>
            </p>
          ))}
          <p class="error" role="alert">
            {error ?? setting.problem}
          </p>
        </div>
      </div>
      <span class="saved" role="status">
        {saved && "Saved"}
      </span>
      {(project ? overrides.length > 0 : current !== asText(setting.default) || setting.problem) && (
        <button
          type="button"
          class="button quiet"
          aria-label={`Reset ${title}`}
          title={`Reset to ${shown(setting.default)}`}
          onClick={() => choose(project ? null : setting.default)}
        >
          <Icon name="undo" />
        </button>
      )}
      {kind === "switch" && <Toggle label={title} describedBy={id} on={setting.value === true} change={choose} />}
      {kind === "choice" && <Select label={title} describedBy={id} value={current} options={options} change={choose} />}
      {kind === "list" && <textarea {...field} rows={2} placeholder="One a line" />}
      {(kind === "text" || kind === "whole" || kind === "amount") && <input {...field} />}
      {key === "privacy.patterns" && <PatternTrial patterns={field.value} />}
    </div>
  );
}
