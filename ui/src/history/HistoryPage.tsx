import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { StoppedMistakes } from "../checks/StoppedMistakes";
import { Empty, Unreadable } from "../controls/Empty";
import { Pager, usePaging } from "../controls/Pager";
import { ProjectSelect, Select } from "../controls/Select";
import { useLive } from "../live";
import type { Page, Project, RunState } from "../protocol";
import { bySession, SessionCard } from "./SessionCard";
import { Totals } from "./Totals";

const PAGE_SIZE = 100;

const FILTERS = [
  ["", "All runs"],
  ["updated", "Updated"],
  ["held", "To review"],
  ["waiting", "Waiting"],
  ["failed", "Failed"],
  ["undone", "Undone"],
] as const;

interface Props {
  projects: Project[];
  /** The tray and the banners lead here, so this filter is a page of its own. */
  reviewing: boolean;
  show: (page: Page) => void;
}

export function HistoryPage({ projects, reviewing, show }: Props): JSX.Element {
  const [project, setProject] = useState<Project>();
  const [chosenState, setChosenState] = useState<RunState | "">("");
  const state = reviewing ? "held" : chosenState;
  const filter = { workspace: project?.workspace, states: state ? [state] : [] };
  const paging = usePaging(filter);
  const { reply, error } = useLive("ListRuns", { ...filter, before: paging.before, limit: PAGE_SIZE + 1 }, ["run"]);
  const runs = reply?.runs.slice(0, PAGE_SIZE) ?? [];
  const filterBy = (wanted: RunState | ""): void => {
    setChosenState(wanted === "held" ? "" : wanted);
    show(wanted === "held" ? "review" : "history");
  };
  return (
    <>
      <header class="toolbar">
        <h1>History</h1>
        <ProjectSelect projects={projects} chosen={project} change={setProject} />
        <Select<RunState | ""> label="State" value={state} options={FILTERS} change={filterBy} />
      </header>
      <div class="scroll" tabIndex={-1} data-top-of-list>
        {error && <Unreadable error={error} />}
        {reply && reply.totals.runs > 0 && !reviewing && <Totals totals={reply.totals} />}
        {!reviewing && <StoppedMistakes workspace={project?.workspace} />}
        {reply?.runs.length === 0 && <NoRuns state={state} />}
        {bySession(runs).map(([key, group]) => (
          <SessionCard key={key} runs={group} />
        ))}
        <Pager paging={paging} next={reply && reply.runs.length > PAGE_SIZE ? runs.at(-1)?.id : undefined} />
      </div>
    </>
  );
}

function NoRuns({ state }: { state: RunState | "" }): JSX.Element {
  if (state === "held") {
    return <Empty title="Nothing to review" text="A run waits here when memlamp is unsure that you meant it." />;
  }
  if (state) return <Empty title={`No ${state} runs`} text="Choose All runs to see the rest." />;
  const text =
    "Work with your agent as usual. After each turn memlamp decides whether anything is worth keeping, and every " +
    "change shows here with its diff and an Undo. Try telling it a preference, such as “use pnpm here, never npm”.";
  return <Empty title="No runs yet" text={text} />;
}
