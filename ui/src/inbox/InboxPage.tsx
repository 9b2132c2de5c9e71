import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api";
import { Button } from "../controls/Button";
import { Empty, Unreadable } from "../controls/Empty";
import { ProjectSelect } from "../controls/Select";
import { count, lastPart } from "../format";
import { useKept, useKeptScroll } from "../kept";
import { useLive } from "../live";
import type { EditedFile, Inbox, Project, Suggestion } from "../protocol";
import { showDone, showError } from "../shell/Toasts";
import { LearnDialog } from "./LearnDialog";
import { changedFiles, SuggestionCard } from "./SuggestionCard";

const EMPTY =
  "Learn reads your prompts for what you keep saying. Tidy looks for duplicates, contradictions and memories whose " +
  "files are gone. What they suggest waits here, and nothing is written until you accept it.";

/** By the id of each suggestion that is being edited. */
type Edits = Partial<Record<number, EditedFile[]>>;

export function InboxPage({ projects }: { projects: Project[] }): JSX.Element {
  const [project, setProject] = useKept<Project | undefined>("inbox.project", undefined);
  const [learning, setLearning] = useState(false);
  const { reply, error } = useLive("GetInbox", { project: project?.workspace.root }, ["inbox", "run", "memories"]);
  const suggestions = reply?.suggestions ?? [];
  const [edits, setEdits] = useKept<Edits>("inbox.edits", {});
  const scrolling = useKeptScroll("inbox.scroll", reply !== undefined);
  return (
    <>
      <header class="toolbar">
        <h1>Inbox</h1>
        <ProjectSelect projects={projects} chosen={project} change={setProject} />
        <Button hint="Suggest memories from what you keep saying" press={() => setLearning(true)}>
          Learn…
        </Button>
        <Button
          hint="Look for duplicates, contradictions and memories that are out of date"
          press={() => tidy(project)}
        >
          Tidy
        </Button>
        {suggestions.length > 1 && (
          <Button look="primary" press={() => acceptAll(suggestions, edits)}>
            Accept all
          </Button>
        )}
      </header>
      <div class="scroll" tabIndex={-1} data-top-of-list {...scrolling}>
        {error && <Unreadable error={error} />}
        {reply && reply.pending_runs > 0 && <Progress inbox={reply} />}
        {reply?.pending_runs === 0 && suggestions.length === 0 && <Empty title="No suggestions" text={EMPTY} />}
        {suggestions.map((suggestion) => (
          <SuggestionCard
            key={suggestion.id}
            suggestion={suggestion}
            edits={edits[suggestion.id]}
            setEdits={(own) => setEdits({ ...edits, [suggestion.id]: own })}
          />
        ))}
      </div>
      {learning && <LearnDialog project={project} close={() => setLearning(false)} />}
    </>
  );
}

function Progress({ inbox }: { inbox: Inbox }): JSX.Element {
  const left = `${count(inbox.pending_runs, "run")} to go`;
  return (
    <div class="card progress" role="status">
      <p>{inbox.waiting_because ? `${inbox.waiting_because}. ${left}.` : `Looking for suggestions: ${left}.`}</p>
      <Button press={() => call("StopSuggesting", {})}>Stop</Button>
    </div>
  );
}

async function tidy(project: Project | undefined): Promise<void> {
  const { suggested, runs, left_out } = await call("Tidy", { workspace: project?.workspace, with_model: true });
  const found =
    runs.length > 0 ? `${count(suggested, "suggestion")} so far.` : `${count(suggested, "new suggestion")}.`;
  const skipped = left_out.slice(0, 1).map(({ project, why }) => ` In ${lastPart(project)}, ${why}.`);
  showDone(found + skipped.join(""));
}

/** Only those on the screen, although more may be arriving. One that fails does not stop the others. */
async function acceptAll(suggestions: Suggestion[], edits: Edits): Promise<void> {
  const failures: unknown[] = [];
  for (const suggestion of suggestions) {
    const request = { id: suggestion.id, edits: changedFiles(suggestion, edits[suggestion.id]) };
    await call("Accept", request).catch((error) => failures.push(error.doubt ?? error));
  }
  if (failures.length > 0) showError(`${count(failures.length, "suggestion")} could not be accepted: ${failures[0]}`);
  else showDone(`Accepted ${count(suggestions.length, "suggestion")}. Each can be undone in History.`);
}
