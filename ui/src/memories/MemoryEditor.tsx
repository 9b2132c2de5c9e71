import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api";
import { Button } from "../controls/Button";
import { Dialog } from "../controls/Dialog";
import { Select } from "../controls/Select";
import { capitalized, lastPart } from "../format";
import type { MemoryDetail, MemoryFields, MemoryRef } from "../protocol";
import { confirming } from "../shell/Confirmation";
import { showDone } from "../shell/Toasts";
import { LAYERS } from "./names";

interface Props {
  /** As it was when editing began. The worker refuses the edit if the file has changed since. */
  original: MemoryDetail;
  memory: MemoryRef;
  close: () => void;
}

/** The touched fields that differ from the memory. One that was changed and changed back is left out. */
function changed(touched: MemoryFields, original: MemoryDetail): MemoryFields {
  const { description, text, scope, tags, layer } = touched;
  const fields: MemoryFields = {};
  // An input drops the line breaks of its value, and a textarea makes each a line feed.
  if (description !== undefined && description !== original.description.replace(/[\r\n]/g, "")) {
    fields.description = description;
  }
  if (text !== undefined && text !== original.body.replace(/\r\n?/g, "\n")) fields.text = text;
  if (scope !== undefined && scope.join("\n") !== original.scope.join("\n")) fields.scope = scope;
  if (tags !== undefined && tags.join("\n") !== original.tags.join("\n")) fields.tags = tags;
  if (layer !== undefined && layer !== original.layer) fields.layer = layer;
  return fields;
}

export function MemoryEditor({ original, memory, close }: Props): JSX.Element {
  const [touched, setTouched] = useState<MemoryFields>({});
  const [error, setError] = useState<string>();
  const set = (change: MemoryFields): void => setTouched((before) => ({ ...before, ...change }));
  const list = (text: string): string[] => text.split("\n").flatMap((line) => line.trim() || []);

  const save = async (event: Event): Promise<void> => {
    event.preventDefault();
    // Only what the user changed is sent, so the rest of the file stays as it was written.
    const fields = changed(touched, original);
    if (Object.keys(fields).length === 0) return close();
    try {
      const request = { memory, fields, unchanged_since: original.modified };
      const saved = await confirming((force) => call("UpdateMemory", { ...request, force }));
      if (!saved) return;
      close();
      showDone("Saved.", saved.run);
    } catch (refusal) {
      setError(capitalized(String(refusal)));
    }
  };

  return (
    <Dialog title={`Edit ${lastPart(original.path)}`} close={close} wide>
      <form onSubmit={save}>
        <label>
          Description
          <input
            name="description"
            defaultValue={original.description}
            onInput={(event) => set({ description: event.currentTarget.value })}
          />
        </label>
        <label>
          Text
          <textarea
            name="text"
            rows={7}
            required
            defaultValue={original.body}
            onInput={(event) => set({ text: event.currentTarget.value })}
          />
        </label>
        <div class="side-by-side">
          <label>
            Applies to, one glob a line
            <textarea
              name="scope"
              rows={2}
              spellcheck={false}
              placeholder="The whole project"
              defaultValue={original.scope.join("\n")}
              onInput={(event) => set({ scope: list(event.currentTarget.value) })}
            />
          </label>
          <label>
            Tags, one a line
            <textarea
              name="tags"
              rows={2}
              defaultValue={original.tags.join("\n")}
              onInput={(event) => set({ tags: list(event.currentTarget.value) })}
            />
          </label>
        </div>
        <p class="error" role="alert">
          {error}
        </p>
        <div class="actions">
          <Select
            label="Layer"
            value={touched.layer ?? original.layer}
            options={LAYERS}
            change={(layer) => set({ layer })}
          />
          <span class="spring" />
          <Button press={close}>Cancel</Button>
          <button type="submit" class="button primary">
            Save
          </button>
        </div>
      </form>
    </Dialog>
  );
}
