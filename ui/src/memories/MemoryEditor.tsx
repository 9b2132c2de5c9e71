import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api";
import { Button } from "../controls/Button";
import { Dialog } from "../controls/Dialog";
import { Select } from "../controls/Select";
import { capitalized, lastPart } from "../format";
import { keep } from "../kept";
import type { MemoryDetail, MemoryFields, Project, Saved } from "../protocol";
import { confirming } from "../shell/Confirmation";
import { showDone } from "../shell/Toasts";
import { Conflict } from "./Conflict";
import { changedFields, type Draft, hasChanges, useDrafts } from "./drafts";
import { CHOSEN_MEMORY, LAYERS, PLACES } from "./names";

export function MemoryEditor({ draft, projects }: { draft: Draft; projects: Project[] }): JSX.Element {
  const drafts = useDrafts();
  const { original, fields } = draft;
  const workspace = draft.workspace ?? projects[0]?.workspace;
  const [error, setError] = useState<string>();
  const [conflict, setConflict] = useState<{ current?: MemoryDetail }>();
  const set = (change: MemoryFields): void => drafts.put({ ...draft, fields: { ...fields, ...change } });
  const list = (text: string): string[] => text.split("\n").flatMap((line) => line.trim() || []);
  // Escape puts the draft aside. Only Cancel throws it away.
  const putAside = (): void => (hasChanges(draft) ? drafts.put({ ...draft, isOpen: false }) : drafts.discard(draft));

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
    const all = { text, description, layer, scope, tags, priority, ...fields };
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
  const save = (event: Event): void => {
    event.preventDefault();
    if (!hasChanges(draft)) drafts.discard(draft);
    else (original ? update(original) : create()).catch((refusal: unknown) => setError(capitalized(String(refusal))));
  };
  const reload = (current: MemoryDetail): void => {
    setConflict(undefined);
    drafts.put({ ...draft, original: current, fields: {} });
  };

  return (
    <Dialog title={original ? `Edit ${lastPart(original.path)}` : "New memory"} close={putAside} wide>
      <form key={original?.digest} class="editor" onSubmit={save}>
        <label>
          Text
          <textarea
            name="text"
            rows={7}
            required
            defaultValue={fields.text ?? original?.body}
            onInput={(event) => set({ text: event.currentTarget.value })}
          />
        </label>
        <label>
          Description
          <input
            name="description"
            placeholder="The first line of the text"
            defaultValue={fields.description ?? original?.description}
            onInput={({ currentTarget: { value } }) => set({ description: original ? value : value || undefined })}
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
              defaultValue={(fields.scope ?? original?.scope)?.join("\n")}
              onInput={(event) => set({ scope: list(event.currentTarget.value) })}
            />
          </label>
          <label>
            Tags, one a line
            <textarea
              name="tags"
              rows={2}
              defaultValue={(fields.tags ?? original?.tags)?.join("\n")}
              onInput={(event) => set({ tags: list(event.currentTarget.value) })}
            />
          </label>
        </div>
        {conflict && (
          <Conflict
            current={conflict.current}
            text={fields.text ?? original?.body ?? ""}
            reload={reload}
            overwrite={update}
            saveAsNew={create}
          />
        )}
        {error && (
          <p class="error" role="alert">
            {error}
          </p>
        )}
        <div class="actions">
          <Select
            label="Layer"
            value={fields.layer ?? original?.layer ?? "technical"}
            options={LAYERS}
            change={(layer) => set({ layer })}
          />
          {!original && <Destination draft={draft} projects={projects} />}
          <span class="spring" />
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
      <Select
        label="Place"
        value={draft.place ?? "personal"}
        options={PLACES}
        change={(place) => drafts.put({ ...draft, place })}
      />
      {draft.place !== "global" && (
        <Select
          label="Project"
          value={(draft.workspace ?? projects[0]?.workspace)?.memory_dir ?? ""}
          options={folders}
          change={(folder) => drafts.put({ ...draft, workspace: workspaceWith(folder) })}
        />
      )}
    </>
  );
}
