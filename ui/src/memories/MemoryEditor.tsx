import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api";
import { Button } from "../controls/Button";
import { Dialog } from "../controls/Dialog";
import { Field } from "../controls/Field";
import { Prose } from "../controls/Prose";
import { Select } from "../controls/Select";
import { capitalized, lastPart } from "../format";
import { keep } from "../kept";
import type { MemoryDetail, MemoryFields, Project, Saved } from "../protocol";
import { confirming } from "../shell/Confirmation";
import { showDone } from "../shell/Toasts";
import { Conflict } from "./Conflict";
import { changedFields, type Draft, hasChanges, useDrafts } from "./drafts";
import { CHOSEN_MEMORY, LAYER_MEANINGS, LAYERS, PLACE_MEANINGS, PLACES } from "./names";

export function MemoryEditor({ draft, projects }: { draft: Draft; projects: Project[] }): JSX.Element {
  const drafts = useDrafts();
  const { original, fields } = draft;
  const workspace = draft.workspace ?? projects[0]?.workspace;
  const [error, setError] = useState<string>();
  const [conflict, setConflict] = useState<{ current?: MemoryDetail }>();
  const set = (change: MemoryFields): void =>
    drafts.put({ ...draft, fields: { ...fields, ...change }, heldClose: false });
  const list = (text: string): string[] => text.split("\n").flatMap((line) => line.trim() || []);
  // Escape puts the draft aside. Only Cancel throws it away.
  const putAside = (): void =>
    hasChanges(draft) ? drafts.put({ ...draft, isOpen: false, heldClose: false }) : drafts.discard(draft);

  const submit = async (request: (force: boolean) => Promise<Saved>): Promise<void> => {
    const saved = await confirming(request);
    if (!saved) return;
    drafts.discard(draft);
    keep(CHOSEN_MEMORY, saved.path);
    showDone("Saved.", saved.run);
  };
  const create = async (): Promise<void> => {
    if (!workspace) return setError("There is no project yet. Start your agent in one first.");
    const { body: text, description, layer, scope, tags, priority, place = draft.place } = original ?? {};
    const checks = original?.checks.filter((check) => !check.problem).map((check) => check.text);
    const all = { text, description, layer, scope, tags, priority, checks, ...fields };
    await submit((force) => call("Remember", { workspace, place, fields: all, force }));
  };
  const update = async ({ path, digest }: MemoryDetail): Promise<void> => {
    const memory = { workspace: draft.workspace, name: path };
    // Only what the user changed is sent, so the rest of the file stays as it was written.
    const request = { memory, fields: changedFields(draft), unchanged_from: digest };
    try {
      await submit((force) => call("UpdateMemory", { ...request, force }));
    } catch (refusal) {
      const current = await call("ShowMemory", { memory }).catch(() => undefined);
      if (current?.digest === digest) throw refusal;
      setConflict({ current });
    }
  };
  const refused = (refusal: unknown): void => setError(capitalized(String(refusal)));
  const save = (event: Event): void => {
    event.preventDefault();
    if (!hasChanges(draft)) drafts.discard(draft);
    else (original ? update(original) : create()).catch(refused);
  };
  const reload = (current: MemoryDetail): void => {
    setConflict(undefined);
    drafts.put({ ...draft, original: current, fields: {} });
  };

  return (
    <Dialog title={original ? `Edit ${lastPart(original.path)}` : "New memory"} close={putAside} wide>
      <form key={original?.digest} class="editor" onSubmit={save}>
        {draft.heldClose && (
          <div class="banner banner-warning">
            <p role="alert">You have a draft that is not saved. To drop it, close the window again.</p>
          </div>
        )}
        {conflict && (
          <Conflict
            current={conflict.current}
            changes={changedFields(draft)}
            reload={reload}
            overwrite={(current) => update(current).catch(refused)}
            saveAsNew={() => create().catch(refused)}
          />
        )}
        <Field label="Text">
          <textarea
            name="text"
            rows={7}
            required
            autofocus
            placeholder="What your agent should know or do, and why"
            defaultValue={fields.text ?? original?.body}
            onInput={(event) => set({ text: event.currentTarget.value })}
          />
        </Field>
        <Field label="Description">
          <input
            name="description"
            placeholder="The first line of the text"
            defaultValue={fields.description ?? original?.description}
            onInput={({ currentTarget: { value } }) => set({ description: original ? value : value || undefined })}
          />
        </Field>
        <div class="side-by-side">
          <Field label="Applies to these files, one glob a line">
            <textarea
              name="scope"
              rows={2}
              spellcheck={false}
              placeholder="The whole project"
              defaultValue={(fields.scope ?? original?.scope)?.join("\n")}
              onInput={(event) => set({ scope: list(event.currentTarget.value) })}
            />
          </Field>
          <Field label="Tags, one a line">
            <textarea
              name="tags"
              rows={2}
              defaultValue={(fields.tags ?? original?.tags)?.join("\n")}
              onInput={(event) => set({ tags: list(event.currentTarget.value) })}
            />
          </Field>
        </div>
        <div class="side-by-side">
          <Field label="Layer">
            <Select
              label="Layer"
              value={fields.layer ?? original?.layer ?? "technical"}
              options={LAYERS.map(([layer, name]) => [layer, `${name}: ${LAYER_MEANINGS[layer]}`])}
              change={(layer) => set({ layer })}
            />
          </Field>
          {!original && <Destination draft={draft} projects={projects} />}
        </div>
        <div class="actions">
          <p class="error spring" role="alert">
            {error && <Prose text={error} />}
          </p>
          <Button press={() => drafts.discard(draft)}>Cancel</Button>
          <button type="submit" class="button primary">
            Save
          </button>
        </div>
      </form>
    </Dialog>
  );
}

function Destination({ draft, projects }: { draft: Draft; projects: Project[] }): JSX.Element {
  const drafts = useDrafts();
  const folders = projects.map(({ name, workspace }) => [workspace.memory_dir, name] as const);
  const workspaceWith = (folder: string) =>
    projects.find(({ workspace }) => workspace.memory_dir === folder)?.workspace;
  return (
    <>
      <Field label="Place">
        <Select
          label="Place"
          value={draft.place ?? "personal"}
          options={PLACES.map(([place, name]) => [place, `${name}: ${PLACE_MEANINGS[place]}`])}
          change={(place) => drafts.put({ ...draft, place })}
        />
      </Field>
      {draft.place !== "global" && (
        <Field label="Project">
          <Select
            label="Project"
            value={(draft.workspace ?? projects[0]?.workspace)?.memory_dir ?? ""}
            options={folders}
            change={(folder) => drafts.put({ ...draft, workspace: workspaceWith(folder) })}
          />
        </Field>
      )}
    </>
  );
}
