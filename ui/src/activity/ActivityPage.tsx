import type { JSX } from "preact";
import { Button } from "../controls/Button";
import { Empty, Unreadable } from "../controls/Empty";
import { SearchWords } from "../controls/Highlighted";
import { Pager, usePaging } from "../controls/Pager";
import { Search } from "../controls/Search";
import { ProjectSelect, Select } from "../controls/Select";
import { useKept, useKeptScroll } from "../kept";
import { useLive, useSettled } from "../live";
import type { LogKind, Page, Project, Status } from "../protocol";
import { LogEntry } from "./LogEntry";
import { SpendChart } from "./SpendChart";

const PAGE_SIZE = 60;

const KINDS = {
  Everything: [],
  Summaries: ["summary", "observation"],
  Conversation: ["prompt", "answer"],
  Tools: ["tool", "tool_failure"],
  Failures: ["tool_failure", "turn_end"],
} satisfies Record<string, LogKind[]>;

type Kind = keyof typeof KINDS;

interface Props {
  projects: Project[];
  status: Status;
  show: (page: Page) => void;
}

export function ActivityPage({ projects, status, show }: Props): JSX.Element {
  const [project, setProject] = useKept<Project | undefined>("activity.project", undefined);
  const [kind, setKind] = useKept<Kind>("activity.kind", "Everything");
  const [search, setSearch] = useKept("activity.search", "");
  const words = useSettled(search.trim()) || undefined;
  const filter = { workspace: project?.workspace, kinds: KINDS[kind], words };
  const paging = usePaging("activity", filter);
  // A search ranks its rows, so its pages are counted off the top, and not by id.
  const skipped = words ? paging.starts.length * PAGE_SIZE : 0;
  const request = { ...filter, before: words ? undefined : paging.before, limit: skipped + PAGE_SIZE + 1 };
  const { reply, error } = useLive("SearchLog", request, ["log", "run"]);
  const rows = reply?.slice(skipped, skipped + PAGE_SIZE) ?? [];
  const next = reply && reply.length > skipped + PAGE_SIZE ? rows.at(-1)?.id : undefined;
  const scrolling = useKeptScroll("activity.scroll", reply !== undefined);
  const kinds = (Object.keys(KINDS) as Kind[]).map((name) => [name, name] as const);
  return (
    <SearchWords.Provider value={search}>
      <header class="toolbar">
        <h1>Activity</h1>
        <Button press={() => show("forget")}>Erase the last 15 minutes…</Button>
      </header>
      <div class="scroll" tabIndex={-1} data-top-of-list {...scrolling}>
        <SpendChart cap={status.daily_cap_usd} />
        <div class="toolbar filters">
          <Search label="Search the log" value={search} change={setSearch} />
          <ProjectSelect projects={projects} chosen={project} change={setProject} />
          <Select label="Kind" value={kind} options={kinds} change={setKind} />
        </div>
        {error && <Unreadable error={error} />}
        {reply?.length === 0 && <NoRows filtered={Boolean(words || project) || kind !== "Everything"} />}
        {rows.length > 0 && (
          <ol class="card log" aria-label="Log">
            {rows.map((row) => (
              <LogEntry key={row.id} row={row} />
            ))}
          </ol>
        )}
        <Pager paging={paging} next={next} isRanked={Boolean(words)} />
      </div>
    </SearchWords.Provider>
  );
}

function NoRows({ filtered }: { filtered: boolean }): JSX.Element {
  if (filtered) return <Empty title="Nothing in the log matches" text="Try other words, or widen the filters." />;
  const text = "Prompts, tool calls and summaries show here while the lamp is green. Secrets are taken out first.";
  return <Empty title="The log is empty" text={text} />;
}
