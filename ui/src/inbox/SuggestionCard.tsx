import type { JSX } from "preact";
import { call } from "../api";
import { Button } from "../controls/Button";
import { Fold } from "../controls/Fold";
import { Title } from "../controls/Title";
import { count, day, lastPart } from "../format";
import { DiffLines } from "../history/Diff";
import { Lines } from "../history/Lines";
import type { EditedFile, Quotation, SuggestedFile, Suggestion, SuggestionKind } from "../protocol";
import { confirming } from "../shell/Confirmation";
import { showDone } from "../shell/Toasts";

const KINDS: Record<SuggestionKind, string> = {
  learn: "New memory",
  merge: "Duplicates",
  settle: "Contradiction",
  repair: "Moved file",
  drop: "Out of date",
  split: "Long index",
  annotate: "Old rule",
};

const QUOTATIONS_AT_ONCE = 2;
/** A split can write dozens of files. */
const FILES_OPEN = 3;

interface Props {
  suggestion: Suggestion;
  /** Its files as they stand in their fields, while it is being edited. */
  edits: EditedFile[] | undefined;
  setEdits: (edits: EditedFile[] | undefined) => void;
}

/** A file that was only looked at is left out, and so keeps its own line endings. */
export function changedFiles({ files }: Suggestion, edits: EditedFile[] = []): EditedFile[] {
  return edits.filter((edit) => edit.content !== files.find(({ path }) => path === edit.path)?.content);
}

export function SuggestionCard({ suggestion, edits, setEdits }: Props): JSX.Element {
  const { id, kind, title, reason, project, evidence, files } = suggestion;
  const editable = files.flatMap(({ path, content }) => (content === null ? [] : [{ path, content }]));
  const accept = async (): Promise<void> => {
    const run = await confirming((force) => call("Accept", { id, edits: changedFiles(suggestion, edits), force }));
    if (run) showDone("Accepted and saved.", run);
  };
  const dismiss = async (): Promise<void> => {
    await call("Dismiss", { id });
    showDone("Dismissed. It will not be suggested again.");
  };
  const more = evidence.slice(QUOTATIONS_AT_ONCE);
  return (
    <article class="card suggestion">
      <header>
        <div>
          <h2>
            <Title text={title} />
          </h2>
          <p class="faint">
            <span class="chip">{KINDS[kind]}</span> {project ? lastPart(project) : "All projects"} ·{" "}
            <Title text={reason} />
          </p>
        </div>
        <div class="actions">
          {edits ? (
            <Button label={`Cancel: ${title}`} press={() => setEdits(undefined)}>
              Cancel
            </Button>
          ) : (
            <>
              <Button label={`Dismiss: ${title}`} press={dismiss}>
                Dismiss
              </Button>
              {editable.length > 0 && (
                <Button label={`Edit: ${title}`} press={() => setEdits(editable)}>
                  Edit
                </Button>
              )}
            </>
          )}
          <Button look="primary" label={`Accept: ${title}`} press={accept}>
            Accept
          </Button>
        </div>
      </header>
      {evidence.slice(0, QUOTATIONS_AT_ONCE).map(quotation)}
      {more.length > 0 && (
        <Fold keptAs={`evidence ${id}`} summary={<span class="faint">{count(more.length, "more quotation")}</span>}>
          {more.map(quotation)}
        </Fold>
      )}
      {files.map((file) => {
        const edit = edits?.find((own) => own.path === file.path);
        if (!edits || !edit)
          return (
            <FileDiff
              key={file.path}
              keptAs={`suggestion ${id} ${file.path}`}
              file={file}
              startsOpen={files.length <= FILES_OPEN}
            />
          );
        return (
          <label key={file.path}>
            <code>{file.name}</code>
            <textarea
              rows={Math.min(edit.content.split("\n").length + 1, 18)}
              spellcheck={false}
              value={edit.content}
              onInput={({ currentTarget: { value } }) =>
                setEdits(edits.map((own) => (own === edit ? { ...own, content: value } : own)))
              }
            />
          </label>
        );
      })}
    </article>
  );
}

function quotation({ row, at, text }: Quotation): JSX.Element {
  return (
    <blockquote key={row}>
      {text} <time class="faint">{day(new Date(at))}</time>
    </blockquote>
  );
}

function FileDiff({ file, ...fold }: { file: SuggestedFile; startsOpen: boolean; keptAs: string }): JSX.Element {
  const isUnchanged = file.added + file.removed === 0;
  const summary = (
    <>
      <code title={file.path}>{file.name}</code>
      {isUnchanged ? <span class="faint">stays as it is</span> : <Lines added={file.added} removed={file.removed} />}
      {file.content === null && <span class="faint">is deleted</span>}
    </>
  );
  // The memory that stays is what the user must compare the other with.
  const asContext = `@@\n${file.content?.replace(/^(?=.)/gm, " ")}`;
  return (
    <Fold {...fold} summary={summary}>
      <DiffLines diff={isUnchanged ? asContext : (file.diff ?? "")} />
    </Fold>
  );
}
