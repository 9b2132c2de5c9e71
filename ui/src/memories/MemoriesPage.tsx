import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { Button } from "../controls/Button";
import { Empty, Unreadable } from "../controls/Empty";
import { SearchWords } from "../controls/Highlighted";
import { Search } from "../controls/Search";
import { ProjectSelect, Select } from "../controls/Select";
import { count } from "../format";
import { useKept } from "../kept";
import { useLive, useSettled } from "../live";
import type { Layer, MemoryView, Page, Place, Project } from "../protocol";
import { useDrafts } from "./drafts";
import { MemoryCard } from "./MemoryCard";
import { MemoryList } from "./MemoryList";
import { CHOSEN_MEMORY, LAYERS, PLACES } from "./names";
import { canTick, SeveralBar } from "./SeveralBar";

/** A search gives this many more of its matches at a time. */
const FOUND_BY_MEANING = 30;

const CONDITIONS = {
  "": { title: "Any state", fits: () => true },
  stale: { title: "Stale", fits: (memory) => memory.labels.length > 0 },
  unused: { title: "Never used", fits: (memory) => memory.times_used === 0 && canTick(memory) },
  alike: { title: "Near-duplicates", fits: (memory) => memory.near_duplicates.length > 0 },
} satisfies Record<string, { title: string; fits: (memory: MemoryView) => boolean }>;

type Condition = keyof typeof CONDITIONS;

interface Props {
  projects: Project[];
  show: (page: Page) => void;
}

export function MemoriesPage({ projects, show }: Props): JSX.Element {
  const [project, setProject] = useKept<Project | undefined>("memories.project", undefined);
  const [layer, setLayer] = useKept<Layer | "">("memories.layer", "");
  const [place, setPlace] = useKept<Place | "">("memories.place", "");
  const [condition, setCondition] = useKept<Condition>("memories.condition", "");
  const [everTicked, tick] = useKept<string[]>("memories.ticked", []);
  const [search, setSearch] = useKept("memories.search", "");
  const [chosenPath, choose] = useKept<string | undefined>(CHOSEN_MEMORY, undefined);
  const workspace = project?.workspace;

  // Finding the stale ones reads files, so the list comes first without those marks.
  const [labels, setLabels] = useState(false);
  const { reply: all, error } = useLive("ListMemories", { workspace, labels }, ["memories"]);
  if (all && !labels) setLabels(true);

  const query = useSettled(search.trim());
  const [more, setMore] = useKept("memories.more", { query, limit: FOUND_BY_MEANING });
  // The filters come after the search, so with one it must return every match.
  const limit = layer || place || condition ? all?.length : more.query === query ? more.limit : FOUND_BY_MEANING;
  const found = useLive("Recall", query ? { workspace, query, limit } : null, ["memories"]).reply;
  const shown = useMemo(() => {
    const fits = (memory: MemoryView): boolean =>
      (!layer || memory.layer === layer) && (!place || memory.place === place) && CONDITIONS[condition].fits(memory);
    return matching(all ?? [], search, found).filter(fits);
  }, [all, search, found, layer, place, condition]);
  // What a filter hides is never changed with the others.
  const ticked = useMemo(() => {
    const paths = new Set(everTicked);
    return shown.map(({ path }) => path).filter((path) => paths.has(path));
  }, [shown, everTicked]);
  const hasMore = query && limit && found?.length === limit && limit < (all?.length ?? 0);
  // When the chosen memory goes, the one that takes its place in the list is shown.
  const lastPlace = useRef(0);
  const chosen = shown.find(({ path }) => path === chosenPath) ?? shown[Math.min(lastPlace.current, shown.length - 1)];
  lastPlace.current = chosen && chosen.path === chosenPath ? shown.indexOf(chosen) : query ? 0 : lastPlace.current;
  const drafts = useDrafts();

  return (
    <SearchWords.Provider value={search}>
      <header class="toolbar">
        <h1>Memories</h1>
        <span class="faint tally" role="status">
          {all && count(shown.length, "memory", "memories")}
        </span>
        <Search label="Search memories" value={search} change={setSearch} />
        <Button press={() => drafts.open({ workspace, place: "personal", fields: {} })}>Add a memory</Button>
      </header>
      <div class="toolbar filters">
        <ProjectSelect projects={projects} chosen={project} change={setProject} />
        <Select<Layer | ""> label="Layer" value={layer} options={[["", "All layers"], ...LAYERS]} change={setLayer} />
        <Select<Place | ""> label="Place" value={place} options={[["", "All places"], ...PLACES]} change={setPlace} />
        <Select<Condition>
          label="State"
          value={condition}
          options={Object.entries(CONDITIONS).map(([value, { title }]) => [value as Condition, title])}
          change={setCondition}
        />
      </div>
      {error && <Unreadable error={error} />}
      {all && !chosen && <NoMemories filtered={all.length > 0} />}
      {chosen && (
        <div class="memories">
          <div class="card memory-column">
            <MemoryList memories={shown} chosen={chosen} choose={choose} ticked={ticked} tick={tick} />
            {hasMore && (
              <Button press={() => setMore({ query, limit: limit + FOUND_BY_MEANING })}>Show more matches</Button>
            )}
          </div>
          <MemoryCard memory={chosen} projects={projects} choose={choose} show={show} />
        </div>
      )}
      {ticked.length > 0 && <SeveralBar workspace={workspace} shown={shown} ticked={ticked} tick={tick} />}
    </SearchWords.Provider>
  );
}

/** Those whose titles hold every word, at once; then those that the worker found by their text or meaning. */
function matching(all: MemoryView[], search: string, found: MemoryView[] = []): MemoryView[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return all;
  const titled = all.filter((memory) => {
    const title = [memory.name, memory.description, ...memory.tags].join(" ").toLowerCase();
    return words.every((word) => title.includes(word));
  });
  return [...new Set([...titled, ...found.flatMap(({ path }) => all.find((memory) => memory.path === path) ?? [])])];
}

function NoMemories({ filtered }: { filtered: boolean }): JSX.Element {
  if (filtered) return <Empty title="No memory matches" text="Try other words, or widen the filters." />;
  const text = "They appear as you work with your agent. You can also add one yourself.";
  return <Empty title="No memories yet" text={text} />;
}
