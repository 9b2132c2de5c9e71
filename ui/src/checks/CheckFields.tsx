import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Field } from "../controls/Field";
import { Fold } from "../controls/Fold";
import { Select } from "../controls/Select";
import { type CheckForm, FIELDS, type FormField, holdsGlobs, TRIGGERS } from "./form";

const ALWAYS_SHOWN = 2;

export function CheckFields({ form, change }: { form: CheckForm; change: (form: CheckForm) => void }): JSX.Element {
  const fields = FIELDS[form.on];
  const more = fields.slice(ALWAYS_SHOWN);
  // Once open it stays so, or emptying a field would hide it under the cursor.
  const usesMore = more.some(({ key }) => form.values[key]);
  const [usedMore, setUsedMore] = useState(usesMore);
  if (usesMore && !usedMore) setUsedMore(true);

  if (form.text !== undefined) {
    return (
      <Field label="The check, as it stands in the file">
        <textarea
          rows={3}
          required
          spellcheck={false}
          value={form.text}
          onInput={(event) => change({ ...form, text: event.currentTarget.value })}
        />
      </Field>
    );
  }
  const field = ({ key, label, example }: FormField): JSX.Element => {
    const value = form.values[key] ?? "";
    const shared = {
      value,
      spellcheck: false,
      placeholder: example && `Such as ${example}`,
      onInput: (event: { currentTarget: { value: string } }): void =>
        change({ ...form, values: { ...form.values, [key]: event.currentTarget.value } }),
    };
    const lines = value.split("\n").length;
    return (
      <Field key={key} label={label}>
        {holdsGlobs(key) || lines > 1 ? <textarea {...shared} rows={lines} /> : <input {...shared} />}
      </Field>
    );
  };
  return (
    <>
      <Field label="Stop the agent">
        <Select label="Stop the agent" value={form.on} options={TRIGGERS} change={(on) => change({ ...form, on })} />
      </Field>
      <div class="check-fields">{fields.slice(0, ALWAYS_SHOWN).map(field)}</div>
      <Fold summary="More conditions" startsOpen={usedMore}>
        <div class="check-fields">{more.map(field)}</div>
      </Fold>
      <p class="faint">Files are globs, one a line. The rest are regular expressions.</p>
    </>
  );
}
