import type { JSX } from "preact";
import { StoppedMistakes } from "../checks/StoppedMistakes";
import { Button } from "../controls/Button";
import { Empty, Unreadable } from "../controls/Empty";
import { SearchWords } from "../controls/Highlighted";
import { Pager, usePaging } from "../controls/Pager";
import { Search } from "../controls/Search";
import { ProjectSelect, Select } from "../controls/Select";
import { useKept, useKeptScroll } from "../kept";
import { useLive, useSettled } from "../live";
import type { Page, Project, RunState } from "../protocol";
import { HISTORY_FILTER, type HistoryFilter } from "./filter";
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
  ["rejected", "Rejected"],
] as const;

interface Props {
  projects: Project[];
  /** The tray and the banners lead here, so this filter is a page of its own. */
  reviewing: boolean;
  show: (page: Page) => void;
}

export function HistoryPage({ projects, reviewing, show }: Props): JSX.Element {
  const [chosen, choose] = useKept<HistoryFilter>(HISTORY_FILTER, {});
  // A run that waits for the user is never hidden by a filter that was set for something else.
  const { project, state = "", search = "", memory }: HistoryFilter = reviewing ? { state: "held" } : chosen;
  const words = useSettled(search.trim()) || undefined;
  const filter = { workspace: project?.workspace, states: state ? [state] : [], memory: memory?.reference };
  const query = { ...filter, words: search ? words : undefined };
  const list = reviewing ? "review" : "history";
  const paging = usePaging(list, query);
  const { reply, error } = useLive("ListRuns", { ...query, before: paging.before, limit: PAGE_SIZE + 1 }, ["run"]);
  const runs = reply?.runs.slice(0, PAGE_SIZE) ?? [];
  const scrolling = useKeptScroll(`${list}.scroll`, reply !== undefined);
  const filterBy = (wanted: RunState | ""): void => {
    if (wanted !== "held") choose({ ...chosen, state: wanted });
    show(wanted === "held" ? "review" : "history");
  };
  return (
    <SearchWords.Provider value={search}>
      <header class="toolbar">
        <h1>History</h1>
        {!reviewing && (
          <>
            <Search label="Search the history" value={search} change={(search) => choose({ ...chosen, search })} />
            <ProjectSelect projects={projects} chosen={project} change={(project) => choose({ ...chosen, project })} />
          </>
        )}
        <Select<RunState | ""> label="State" value={state} options={FILTERS} change={filterBy} />
      </header>
      {memory && (
        <div class="toolbar filters">
          <p class="clipped">
            The changes to <code>{memory.title}</code>
          </p>
          <Button look="link" press={() => choose({ ...chosen, memory: undefined })}>
            Show all
          </Button>
        </div>
      )}
      <div class="scroll" tabIndex={-1} data-top-of-list {...scrolling}>
        {error && <Unreadable error={error} />}
        {reply && reply.totals.runs > 0 && !reviewing && <Totals totals={reply.totals} />}
        {!state && !search && !memory && <StoppedMistakes workspace={project?.workspace} />}
        {reply?.runs.length === 0 && <NoRuns state={state} isFiltered={Boolean(search || memory || project)} />}
        {bySession(runs).map(([key, group]) => (
          <SessionCard key={key} runs={group} />
        ))}
        <Pager paging={paging} next={reply && reply.runs.length > PAGE_SIZE ? runs.at(-1)?.id : undefined} />
      </div>
    </SearchWords.Provider>
  );
}

function NoRuns({ state, isFiltered }: { state: RunState | ""; isFiltered: boolean }): JSX.Element {
  if (state === "held") {
    return <Empty title="Nothing to review" text="A run waits here when memlamp is unsure that you meant it." />;
  }
  if (isFiltered) return <Empty title="No change matches" text="Try other words, or widen the filters." />;
  if (state) return <Empty title={`No ${state} runs`} text="Choose All runs to see the rest." />;
  const text =
    "Work with your agent as usual. After each turn memlamp decides whether anything is worth keeping, and every " +
    "change shows here with its diff and an Undo. Try telling it a preference, such as “use pnpm here, never npm”.";
  return <Empty title="No runs yet" text={text} />;
}
